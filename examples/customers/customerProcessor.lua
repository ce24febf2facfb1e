-- A processor has three ways out: nil filters the item, an error skips it or fails the step, and all else is written.
function processItem(customer)
  if customer.status ~= "active" then return nil end
  if not customer.email:match("^[^@]+@[^@]+$") then
    batch.raise("customers.invalid.email", ('"%s" is not an email address'):format(customer.email))
  end
  return { id = customer.id, email = customer.email:lower() }
end
