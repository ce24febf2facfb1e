-- Shares the file's lines out evenly. Lines count from 0, and a partition stops before its chunk.end.
function mapPartitions()
  local lines = 0
  for _ in io.lines(properties.file) do lines = lines + 1 end

  local partitions = tonumber(properties.partitions)
  local ranges = {}
  for n = 1, partitions do
    ranges[n] = {
      ["chunk.start"] = math.floor(lines * (n - 1) / partitions),
      ["chunk.end"] = math.floor(lines * n / partitions),
    }
  end
  return { partitions = partitions, properties = ranges }
end
