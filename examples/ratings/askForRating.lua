function processItem(row)
  local url = properties.service .. "/ratings/" .. batch.escapeUrl(row.id)
  local answer = batch.http(url, { retries = 4, allow = { 404 } })
  if answer.status == 404 then batch.raise("rating.unknown", "the service does not know " .. row.name) end
  row.rating = batch.json.decode(answer.body).rating
  return row
end
