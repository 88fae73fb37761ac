// What has the LLM cost, by day and kind of job?
// For the whole store. Give your model's prices for a million tokens to get `cost`.
WITH {days: 31, input_price: null, output_price: null} AS p
MATCH (u:LlmUsage) WHERE u.day > date() - duration({days: p.days})
RETURN u.day AS day, u.kind AS kind, u.calls AS calls, u.prompt_tokens AS prompt_tokens,
  u.completion_tokens AS completion_tokens,
  round((u.prompt_tokens * p.input_price + u.completion_tokens * p.output_price) / 1e6, 4) AS cost
ORDER BY day DESC, kind
LIMIT 100
