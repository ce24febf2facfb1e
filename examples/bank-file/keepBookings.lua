-- The first column holds the prefix, which tells the layouts apart.
function processItem(row)
  if row.kind == "H" then print("statement of " .. row.bank .. ", issued " .. tostring(row.issued)) end
  return row.kind == "D" and row or nil
end
