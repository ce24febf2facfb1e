local function line(label, cents)
  return batch.text.padRight(label, 24) .. batch.text.padLeft(batch.decimal(cents):div(100, 2), 10) .. "\n"
end

function processItem(invoices)
  local page, total = { invoices[1].name .. "\n" }, 0
  for _, invoice in ipairs(invoices) do
    page[#page + 1] = line("  " .. invoice.issued .. "  no. " .. invoice.number, invoice.cents)
    total = total + invoice.cents
  end
  return table.concat(page) .. line("  Total", total)
end
