#!/bin/sh
# The fixed queries and a few random ones against SQLite, with no kernel.
exec "$HISTQL_SOURCE/tests/oracle/run" --tap --fixed --random 100
