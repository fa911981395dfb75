-- For wrk: posts the files named after "--" in rotation, or with none sends GET. Prints one line
-- that starts with "result": images/s, bytes an image, answers that were not 2xx, and socket errors.
local threads, requests, turn = {}, {}, 0
refused, received = 0, 0

function setup(thread)
  thread:set("first", #threads)
  table.insert(threads, thread)
end

function init(paths)
  for i, path in ipairs(paths) do
    local file = assert(io.open(path, "rb"))
    requests[i] = wrk.format("POST", nil, { ["Content-Type"] = "image/jpeg" }, file:read("*a"))
    file:close()
  end
  if #requests == 0 then requests[1] = wrk.format() end
  turn = first
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  if status < 200 or status > 299 then refused = refused + 1 end
  received = received + #(body or "")
end

function done(summary)
  local all_refused, all_received, errors = 0, 0, summary.errors
  for _, thread in ipairs(threads) do
    all_refused = all_refused + thread:get("refused")
    all_received = all_received + thread:get("received")
  end
  print(string.format("result %.1f %.0f %d %d", summary.requests / summary.duration * 1e6,
    all_received / math.max(summary.requests, 1), all_refused,
    errors.connect + errors.read + errors.write + errors.timeout))
end
