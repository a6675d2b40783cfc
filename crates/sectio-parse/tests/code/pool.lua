local net = require("net.tcp")
local Pool = {}

--- Waits.
function Pool:acquire()
  -- Before the first statement.
  return self.slots:take(net.dial())
end

local function size() return 4 end

Pool.close = function()
  return [[
function not_a_function() end]]
end

local handlers = {
  open = function()
    size()
  end,
}

describe("a pool", function()
  it("waits", function()
    size()
  end)
end)

return Pool
