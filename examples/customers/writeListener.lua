function afterWrite(customers)
  print(("partition %d wrote a list of %d"):format(step.partition, #customers))
end

function onWriteError(customers, e)
  print(("could not write a list of %d: %s"):format(#customers, e.message))
end
