#!/usr/bin/env bash
# A throwaway PostgreSQL with pgvector. It listens on 127.0.0.1, and trusts all who connect there.
#
#   scripts/postgres.sh run COMMAND...           runs COMMAND beside one, with its URL in MEMLANE_TEST_POSTGRES
#   scripts/postgres.sh start DIR [SETTING...]   starts one in DIR, or starts that again, and prints its URL
#   scripts/postgres.sh standby DIR PRIMARY_DIR  starts a hot standby of another
#   scripts/postgres.sh pooler DIR PRIMARY_DIR   starts PgBouncer before another, in transaction mode
#   scripts/postgres.sh promote|kill|stop DIR
#
# A SETTING is a line of postgresql.conf. The programs come from MEMLANE_PG_BIN, from the system's
# packages if those have pgvector 0.8 or later, or else from conda-forge. Under root, they run as nobody.
set -euo pipefail

fail() {
    echo "error: $1" >&2
    exit "${2:-1}"
}

find_programs() {
    # Outside the checkout, which the server's user may not be allowed to read.
    local own=/var/tmp/memlane-postgres-$UID config share installer
    [ ! -e "$own" ] || [ -O "$own" ] || fail "$own is another user's"
    for config in "$own/bin/pg_config" $(command -v pg_config) /usr/lib/postgresql/*/bin/pg_config; do
        share=$("$config" --sharedir 2>/dev/null) || continue
        if grep -qsE "^default_version = '(0\.([89]|[1-9][0-9])|[1-9])" "$share/extension/vector.control"; then
            "$config" --bindir
            return
        fi
    done
    installer=$(command -v micromamba mamba conda | head -n 1) || true
    [ -n "$installer" ] || fail "found no PostgreSQL with pgvector 0.8 or later; install both, or micromamba"
    "$installer" create --yes --quiet --prefix "$own" --override-channels --channel conda-forge \
        postgresql 'pgvector>=0.8' >&2
    echo "$own/bin"
}

as_owner() {
    if [ "$UID" = 0 ]; then
        (cd / && setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@")
    else
        "$@"
    fi
}

# Makes $dir, and gives it a port that is free now and lies below those that the system hands out.
make_folder() {
    mkdir -p "$dir"
    [ -z "$(ls -A "$dir")" ] || fail "$dir has other files; name a new folder"
    [ "$UID" != 0 ] || chown nobody "$dir"
    as_owner test -w "$dir" || fail "the user nobody cannot reach $dir; name a folder under /tmp"
    local port
    while port=$((10000 + SRANDOM % 20000)) && (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
    echo "$port" >"$dir/port"
}

print_url() {
    echo "postgres://postgres@127.0.0.1:$(cat "$dir/port")/postgres"
}

launch() {
    printf '%s\n' "port = $(cat "$dir/port")" "$@" >>"$dir/data/postgresql.conf"
    if ! as_owner "$bin/pg_ctl" start --silent --wait --pgdata "$dir/data" --log "$dir/log" >&2; then
        tail "$dir/log" >&2
        exit 1
    fi
    print_url
}

start() {
    if [ ! -d "$dir/data" ]; then
        make_folder
        as_owner "$bin/initdb" --pgdata "$dir/data" --username postgres --auth trust \
            --encoding UTF8 --locale C --no-sync >/dev/null
        # Without the kept log, a standby could not catch up after its primary has restarted.
        set -- "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" 'wal_keep_size = 256MB' "$@"
    fi
    launch "$@"
}

# Ends all of a server's processes at once, as a crash would.
crash() {
    local postmaster processes
    postmaster=$(head -n 1 "$dir/data/postmaster.pid")
    kill -STOP "$postmaster"
    processes=$(cat "/proc/$postmaster/task/$postmaster/children")
    # shellcheck disable=SC2086
    kill -KILL "$postmaster" $processes 2>/dev/null || true
    for process in "$postmaster" $processes; do
        while grep -qsE '^State:\s+[^Z[:space:]]' "/proc/$process/status"; do sleep 0.01; done
    done
    rm "$dir/data/postmaster.pid"
}

stop() {
    [ ! -e "$dir/pooler.pid" ] || kill "$(cat "$dir/pooler.pid")"
    [ ! -e "$dir/data/postmaster.pid" ] || as_owner "$bin/pg_ctl" stop --silent --mode "$1" --pgdata "$dir/data"
}

pool() {
    local program
    program=$(PATH=$PATH:/usr/sbin command -v pgbouncer) || fail "install PgBouncer"
    make_folder
    echo '"postgres" ""' >"$dir/users"
    printf '%s\n' '[databases]' "* = host=127.0.0.1 port=$(cat "$1/port")" '[pgbouncer]' \
        'listen_addr = 127.0.0.1' "listen_port = $(cat "$dir/port")" 'unix_socket_dir =' \
        'pool_mode = transaction' 'server_round_robin = 1' 'auth_type = trust' "auth_file = $dir/users" \
        "logfile = $dir/log" "pidfile = $dir/pooler.pid" >"$dir/pooler.ini"
    as_owner "$program" --daemon --quiet "$dir/pooler.ini"
    "$bin/pg_isready" --quiet --dbname "$(print_url)" || sleep 1
    print_url
}

[ $# -ge 2 ] || fail "use one of these:$(sed -n '3,8s/^#//p' "$0")" 2
bin=${MEMLANE_PG_BIN:-$(find_programs)}
export MEMLANE_PG_BIN=$bin
verb=$1
if [ "$verb" = run ]; then
    dir=$(mktemp -d /tmp/memlane-postgres.XXXXXX)
    trap 'stop immediate; rm -r "$dir"' EXIT
    MEMLANE_TEST_POSTGRES=$(start 'shared_buffers = 256MB' 'maintenance_work_mem = 256MB')
    export MEMLANE_TEST_POSTGRES
    "${@:2}"
    exit
fi
dir=$(realpath -m "$2")
shift 2
case $verb in
    start) start "$@" ;;
    standby)
        make_folder
        as_owner "$bin/pg_basebackup" --pgdata "$dir/data" --write-recovery-conf --checkpoint fast --no-sync \
            --host 127.0.0.1 --port "$(cat "${1:?name the primary}/port")" --username postgres
        launch
        ;;
    pooler) pool "${1:?name the primary}" ;;
    promote) as_owner "$bin/pg_ctl" promote --silent --wait --pgdata "$dir/data" ;;
    kill) crash ;;
    stop) stop fast ;;
    *) fail "no command is called '$verb'" 2 ;;
esac
