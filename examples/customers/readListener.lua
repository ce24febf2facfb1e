function afterRead(customer)
  if customer then print("read customer " .. customer.id) end
end

function onReadError(e)
  print("could not read: " .. e.message)
end
