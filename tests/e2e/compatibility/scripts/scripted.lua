-- Returns the job parameter that has its step's name, or raises if that is "raise".
function process()
  local result = job.parameters[step.name]
  if result == "raise" then batch.raise("app", "fault in " .. step.name) end
  return result ~= "" and result or nil
end
