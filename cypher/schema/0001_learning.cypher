// The job that waits for a thread to be idle; whether a namespace has supervision; what waits for a review.

CREATE INDEX graphmem_job_slot IF NOT EXISTS FOR (j:Job) ON (j.slot);
CREATE INDEX graphmem_configuration_topic IF NOT EXISTS FOR (c:Configuration) ON (c.topic, c.namespace);
CREATE INDEX graphmem_review IF NOT EXISTS FOR (m:QA) ON (m.namespace, m.meta_review);
