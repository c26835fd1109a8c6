{{/*
"true" if the chart runs Newt. The values of an earlier release, which
--reuse-values keeps, have no newt at all.
*/}}
{{- define "pangolin-sync.newtEnabled" -}}
{{ if (.Values.newt).enabled }}true{{ end }}
{{- end -}}

{{/*
The name of Newt's StatefulSet, and of the Secret that runs keep its credentials in.
*/}}
{{- define "pangolin-sync.newtName" -}}
pangolin-sync-{{ .Values.owner }}-newt
{{- end -}}

{{- define "pangolin-sync.newtSelector" -}}
{{ include "pangolin-sync.selector" . }}
app.kubernetes.io/component: newt
{{- end -}}

{{- define "pangolin-sync.newtMetadata" -}}
name: {{ include "pangolin-sync.newtName" . }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "pangolin-sync.labels" . | nindent 2 }}
  app.kubernetes.io/component: newt
{{- end -}}

{{/*
The Secret's field for this Pod, whose name ends with its replica's number.
*/}}
{{- define "pangolin-sync.newtCredentials" -}}
"/etc/newt/credentials/newt-${POD_NAME##*-}.json"
{{- end -}}

{{/*
Newt reads its credentials only once, so it starts from a copy, which the
liveness probe compares with the Secret. A health file stays after an exit.
*/}}
{{- define "pangolin-sync.newtStart" -}}
trap 'exit 0' TERM
rm -f "$HEALTH_FILE" "$HEALTH_FILE.pings" "$CONFIG_FILE"
until cp {{ include "pangolin-sync.newtCredentials" . }} "$CONFIG_FILE" 2>/dev/null; do
  echo "Waiting for pangolin-sync to create the site of $POD_NAME"
  sleep 2
done
exec newt
{{- end -}}

{{/*
Newt's /healthz answers 200 even with a wrong secret. When its site is deleted,
the health file and the WebSocket both stay, and only its pings stop. So the
count of pings must also have changed in the last minute.
*/}}
{{- define "pangolin-sync.newtIsConnected" -}}
test -f "$HEALTH_FILE" || exit 1
metrics=$(wget -qO- -Y off "http://$NEWT_ADMIN_ADDR/metrics")
echo "$metrics" | grep -q '^newt_websocket_connected.* 1$' || exit 1
pings="pings $(echo "$metrics" | grep '^newt_tunnel_latency_seconds_count')"
test "$pings" = "$(cat "$HEALTH_FILE.pings" 2>/dev/null)" || echo "$pings" >"$HEALTH_FILE.pings"
test -n "$(find "$HEALTH_FILE.pings" -mmin -1)"
{{- end -}}

{{/*
Takes the seconds to serve on. A Newt with no tunnel, or with old credentials,
has nothing to serve.
*/}}
{{- define "pangolin-sync.newtDrain" -}}
if test -f "$HEALTH_FILE" && ({{ include "pangolin-sync.newtIsCurrent" . }}); then sleep {{ . }}; fi
{{- end -}}

{{/*
Newt reconnects by itself, so only new credentials are a reason to restart it.
*/}}
{{- define "pangolin-sync.newtIsCurrent" -}}
{{- $stored := include "pangolin-sync.newtCredentials" . -}}
test ! -f {{ $stored }} || test ! -f "$CONFIG_FILE" || cmp -s {{ $stored }} "$CONFIG_FILE"
{{- end -}}

{{/*
Refuses values that give the cluster no tunnel, or that would have no effect.
*/}}
{{- define "pangolin-sync.checkTunnel" -}}
{{- $newt := default dict .Values.newt -}}
{{- if and $newt.enabled (not $newt.image) -}}
{{- fail "the defaults of newt are missing; upgrade with --reset-then-reuse-values, not --reuse-values" -}}
{{- else if and $newt.enabled (not $newt.endpoint) -}}
{{- fail "newt.endpoint is not set; give the dashboard's URL, such as https://pangolin.example.com" -}}
{{- else if and $newt.endpoint (not $newt.enabled) -}}
{{- fail "newt.endpoint has no effect alone; set newt.enabled to true, or remove it" -}}
{{- else if not (or $newt.enabled .Values.pangolin.site) -}}
{{- fail "the cluster has no tunnel; set newt.enabled and newt.endpoint, or name an existing site in pangolin.site" -}}
{{- end -}}
{{- end -}}
