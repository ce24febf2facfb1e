-- The output is published after this returns, so an error here keeps it from appearing.
function afterStep()
  if step.error or step.batchStatus == "STOPPING" then return end -- the totals are then of a part of the file

  local totals = step.totals
  if totals.amount ~= totals.total then
    batch.raise("bank.total", "the bookings add up to " .. totals.amount .. ", but the trailer says " .. totals.total)
  end
end
