-- Decimals are exact, so the only rounding is the one asked for: to cents, a half going to the even cent.
local taxRate = batch.decimal(properties["tax-rate"])
local bonusRate = batch.decimal(properties["bonus-rate"])

function processItem(row)
  if not row.id or not row.base then
    batch.raise("payroll.incomplete", "a row needs both an id and a base salary")
  end
  row.tax = (row.base * taxRate):round(2)
  row.bonus = (row.base * bonusRate):round(2)
  row.net = row.base + row.bonus - row.tax
  return row
end
