-- Called once around the whole step, so its metrics are those of all the partitions together.
function beforeStep()
  print("exporting the customers of " .. job.parameters.day)
end

function afterStep()
  print(("exported %d of %d customers"):format(step.metrics.writeCount, step.metrics.readCount))
end
