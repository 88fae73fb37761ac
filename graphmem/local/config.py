"""The server's neo4j.conf, written anew for each start."""

from collections.abc import Mapping

from graphmem.local.files import write_atomically
from graphmem.local.home import Home, State
from graphmem.local.ports import LOOPBACK
from graphmem.local.sizing import Sizes

SILENT = {
    "dbms.usage_report.enabled": "false",
    "server.fleet_discovery.enabled": "false",
    "dbms.fleet_manager.enabled": "false",
    "client.allow_telemetry": "false",
}
CLOSED = {
    "server.default_listen_address": LOOPBACK,
    "server.default_advertised_address": LOOPBACK,
    "dbms.security.auth_enabled": "true",
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "server.http_enabled_modules": "BROWSER",
}
TUNED = {
    "db.query.default_language": "CYPHER_25",
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.size": "16m",
    "db.tx_log.rotation.retention_policy": "2 files",
    # Planning a query again costs as much as running it a hundred times. By default, Neo4j does so for each size of
    # a list parameter, and whenever a count changes much, as that of the jobs does all the time.
    "internal.cypher.use_parameter_size": "false",
    "dbms.cypher.min_replan_interval": "10m",
    "dbms.cypher.statistics_divergence_threshold": "0.9",
    # Every commit makes a Lucene segment. By default each is copied into one file, and merged with the last at once.
    "internal.dbms.index.lucene.nocfs.ratio": "0.0",
    "internal.dbms.index.lucene.merge_factor": "8",
    # A search visits every segment of the vector index, and by default fifty of each size pile up.
    "internal.dbms.index.vector.standard_merge_factor": "12",
    "db.lock.acquisition.timeout": "30s",
    "internal.dbms.bolt.netty_server_shutdown_quiet_period_duration": "0s",
}


def write_config(home: Home, state: State, sizes: Sizes) -> None:
    settings = SILENT | CLOSED | TUNED | {"server.memory.pagecache.size": f"{sizes.page_cache}m"}
    for connector, port in (("bolt", state.bolt_port), ("http", state.http_port)):
        settings[f"server.{connector}.listen_address"] = f"{LOOPBACK}:{port}"
        settings[f"server.{connector}.advertised_address"] = f"{LOOPBACK}:{port}"
    lines = ["# graphmem rewrites this file at every start.", *(f"{name}={value}" for name, value in settings.items())]
    write_atomically(home.conf / "neo4j.conf", "\n".join([*lines, ""]).encode())


def add_to_config(home: Home, settings: Mapping[str, str]) -> None:
    """For one start."""
    with (home.conf / "neo4j.conf").open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in settings.items())
