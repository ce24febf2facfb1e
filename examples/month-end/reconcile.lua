-- After a split, a decider gets the last step of each flow. What it returns chooses the transition.
function decide(steps)
  local totals = {}
  for _, finished in ipairs(steps) do
    totals[finished.stepName] = finished.persistent or batch.decimal("0.00")
  end

  -- Later steps see job.persistent, after a restart too.
  local difference = totals["total-ledger"] - totals["total-bank"]
  job.persistent.total = totals["total-bank"]
  job.persistent.difference = difference

  if difference:abs() > batch.decimal(job.parameters.tolerance) then return "OFF BY " .. difference end
  return "BALANCED"
end
