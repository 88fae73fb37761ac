// An export reads each space's jobs, and a delete those of its files.

CREATE INDEX graphmem_job_space IF NOT EXISTS FOR (j:Job) ON (j.space, j.id);
