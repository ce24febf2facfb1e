-- Insists on a reason, so that merely repeating the command writes nothing off.
function process()
  local reason = job.parameters.reason or ""
  if reason == "" then return "UNEXPLAINED" end
  print(("wrote off %s: %s"):format(job.persistent.difference, reason))
end
