-- Defines the functions in "methods", for any role, and logs their calls. A fault is at a function's name.
-- With "signs", each call is also added to the job's exit status.
local kit = require("kit")

for method in kit.words(properties.methods) do
  getfenv()[method] = function(...)
    local line = method
    for _, argument in ipairs({ ... }) do line = line .. " " .. kit.show(argument) end
    print(line)
    if properties.signs then kit.sign(method) end
    kit.trip(method)
  end
end
