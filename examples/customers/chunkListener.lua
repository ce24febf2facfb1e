-- Every partition has its own copy of a listener, so this counts the chunks of one partition.
local chunks = 0

function beforeChunk()
  chunks = chunks + 1
end

function afterChunk()
  print(("partition %d finished chunk %d"):format(step.partition, chunks))
end

function onError(e)
  print(("partition %d rolls back chunk %d: %s"):format(step.partition, chunks, e.message))
end
