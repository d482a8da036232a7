#!/usr/bin/env bash
# Submits an embsim command to a cluster. A study's exit status is the same in every mode: 3 is an alert.
# Usage: deploy/submit.sh TARGET COMMAND [ARGUMENT ...]
#
#   TARGET                  yarn-client, yarn-cluster, spark://HOST:PORT or k8s://https://HOST:PORT
#   COMMAND                 the name of a file in jobs/, such as run or doctor, or the path of your own job
#   EMBSIM_ENVIRONMENT      what pack-environment.sh made; without it, every node must have embsim installed
#   PYSPARK_DRIVER_PYTHON   a Python on this machine that has embsim, if python3 does not
#   EMBSIM_IMAGE            for Kubernetes: the image built from deploy/Dockerfile
#   EMBSIM_SERVICE_ACCOUNT  for Kubernetes: one that may create pods; by default, spark
#   SPARK_OPTIONS           further spark-submit options. They win over conf/spark-defaults.conf and over the
#                           cluster's own spark-defaults.conf. Spaces divide them, so a value that holds one belongs
#                           in either of those files.
set -euo pipefail
if [ $# -lt 2 ]; then
    sed -n 's/^# \{0,1\}//; 2,13p' "$0" >&2
    exit 2
fi
project=$(cd "$(dirname "$0")/.." && pwd)
source "$project/deploy/settings.sh"
target=$1 command=$2
shift 2
job=$project/jobs/$command.py
[ -f "$job" ] || job=$command
submit=${SPARK_HOME:+$SPARK_HOME/bin/}spark-submit
python=${PYSPARK_DRIVER_PYTHON:-python3}
read -ra extra <<<"${SPARK_OPTIONS:-}"

options=(--name "embsim $command")
add_settings() { while read -r setting; do options+=(--conf "$setting"); done; }
# One by one, because --properties-file would hide the cluster's own defaults.
add_settings < <(shipped_defaults)

case $target in
yarn-client) options+=(--master yarn --deploy-mode client) ;;
yarn-cluster) options+=(--master yarn --deploy-mode cluster) ;;
k8s://*)
    options+=(--master "$target" --deploy-mode cluster)
    options+=(--conf "spark.kubernetes.container.image=${EMBSIM_IMAGE:?name the image in EMBSIM_IMAGE}")
    options+=(--conf "spark.kubernetes.authenticate.driver.serviceAccountName=${EMBSIM_SERVICE_ACCOUNT:-spark}")
    job=local:///opt/embsim/jobs/$command.py
    unset EMBSIM_ENVIRONMENT # the image has its own
    ;;
*) options+=(--master "$target") ;;
esac
if [ -n "${EMBSIM_ENVIRONMENT:-}" ]; then
    options+=(--archives "$EMBSIM_ENVIRONMENT#environment" --conf spark.pyspark.python=./environment/bin/python)
    [ "$target" = yarn-cluster ] || options+=(--conf "spark.pyspark.driver.python=$python")
fi
if [[ $target != yarn-cluster && $target != k8s://* ]]; then
    exec "$submit" "${options[@]}" ${extra[@]+"${extra[@]}"} "$job" "$@"
fi

# From here on the driver runs elsewhere, with neither this machine's files nor its Python.
arguments=("$@") study="" run=$(date -u +%Y%m%dT%H%M%S)-$$-$RANDOM
if [ "$command" = run ]; then
    for at in "${!arguments[@]}"; do
        case ${arguments[at]} in
        --dry-run) run="" ;;
        *.yaml | *.yml | *.json) [ -n "$study" ] || study=${arguments[at]} place=$at ;;
        esac
    done
    [ -n "$study" ] || study=${1:-} place=0
    add_settings < <(variable EMBSIM_RUN "$run")
    if [ -f "$study" ]; then
        arguments[place]=$(basename "$study")
        add_settings < <(study_variables "$study")
        if [ "$target" = yarn-cluster ]; then
            options+=(--files "$study")
        else # --files would need a bucket to upload to, and its connector in the image
            options+=(--conf "spark.embsim.secret.study=$(basename "$study" | tr -d '\n' | encoded):$(encoded <"$study")")
        fi
    fi
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
env -u PYSPARK_DRIVER_PYTHON "$submit" "${options[@]}" ${extra[@]+"${extra[@]}"} "$job" \
    ${arguments[@]+"${arguments[@]}"} 2>&1 | tee "$log" >&2 || status=$?

if [ -n "$study" ] && [ -n "$run" ] && (cd / && "$python" -c 'import embsim' 2>/dev/null); then
    # Through spark-submit, so that the store is read with the job's own settings, login and connectors.
    status=0
    "$submit" ${extra[@]+"${extra[@]}"} --master local --deploy-mode client --conf "spark.pyspark.driver.python=$python" \
        "$project/jobs/outcome.py" "$study" "$run" || status=$?
elif [[ $target == k8s://* && $status = 0 ]]; then
    # spark-submit exits with 0 however the driver ends (SPARK-26365), but it logs the pod's status.
    status=$(sed -n 's/.*exit code: \([0-9][0-9]*\).*/\1/p' "$log" | tail -1)
    [ -n "$status" ] || echo "submit.sh: the driver's exit status is unknown. See its pod." >&2
elif [ -n "$study" ] && [ "$status" != 0 ]; then
    echo "submit.sh: $python lacks embsim, so an alert cannot be told from a failure. Set PYSPARK_DRIVER_PYTHON." >&2
fi
exit "${status:-1}"
