CREATE INDEX graphmem_configuration IF NOT EXISTS FOR (c:Configuration) ON (c.space, c.topic);
CREATE INDEX graphmem_llm_usage IF NOT EXISTS FOR (u:LlmUsage) ON (u.day);
