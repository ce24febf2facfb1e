-- The statements are published after this returns, so an error here keeps them from appearing.
function afterStep()
  if step.error or step.batchStatus == "STOPPING" then return end -- the totals are then of a part of the rows

  local billed = batch.sql(job.parameters.db):query("SELECT coalesce(sum(cents), 0) AS cents FROM invoices")[1].cents
  if step.totals.cents ~= billed then
    batch.raise("billing.total", ("the statements have %s cents, the invoices %s"):format(step.totals.cents, billed))
  end
end
