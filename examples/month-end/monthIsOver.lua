-- A validator runs before anything is recorded, so a refused launch leaves no trace.
function validate(parameters)
  local lastDay = batch.date(parameters.month .. "-01"):endOfMonth()
  if batch.today() <= lastDay then
    batch.raise("month-end.early", ("%s cannot be closed until after %s"):format(parameters.month, lastDay))
  end
end
