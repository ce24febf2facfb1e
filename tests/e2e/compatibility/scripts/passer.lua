-- Passes on all items but those in "filters".
local kit = require("kit")

function processItem(item)
  kit.trip(item)
  return not kit.lists(properties.filters, item) and item or nil
end
