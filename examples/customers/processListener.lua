function afterProcess(customer, result)
  if not result then print(("left out customer %s, who is %s"):format(customer.id, customer.status)) end
end

function onProcessError(customer, e)
  print(("could not process customer %s: %s"):format(customer.id, e.message))
end
