-- Keeps the month's entries, and adds them up in step.persistent, which is saved with each checkpoint.
local month = job.parameters.month

function processItem(entry)
  if entry.booked:format("%Y-%m") ~= month then return nil end
  step.persistent = (step.persistent or 0) + entry.amount
  return entry
end
