package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.PendingTimeline;
import io.tarry.server.show.Json;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.acl.AclOperation;

/** The route that shows how many pending records fall due when. */
record TimelineRoutes(ShardServices services) {

    List<Route> routes() {
        return List.of(Route.get(
                "/api/delayed/timeline",
                RoutePermission.topicOr(AclOperation.DESCRIBE, AclOperation.DESCRIBE),
                this::timeline,
                "topic",
                "from",
                "span"));
    }

    private HttpReply timeline(ApiCall call) {
        long nowMs = services.delayClock().wallMs();
        Optional<Long> fromMs = call.timeMs("from");
        if (fromMs.filter(from -> from < 0 || from > nowMs + PendingTimeline.MAX_SPAN_MS)
                .isPresent()) {
            throw HttpError.badRequest("The parameter from must lie between 1970 and a thousand years from now.");
        }
        PendingTimeline timeline = PendingTimeline.of(
                services.broker().timers(),
                new PendingNames(services, call).topic(),
                fromMs.orElse(nowMs),
                call.durationMs("span"));
        long[] counts = timeline.counts();
        if (fromMs.isEmpty()) {
            counts[0] += timeline.earlier();
        }
        ObjectNode json =
                Json.object().put("now", nowMs).put("from", timeline.fromMs()).put("bucketMs", timeline.bucketMs());
        Arrays.stream(counts).forEach(json.putArray("counts")::add);
        ObjectNode topics = json.putObject("topics");
        timeline.countsByTopic().entrySet().stream()
                .sorted(Comparator.comparingLong(topic ->
                        -topic.getValue().stream().mapToLong(Long::longValue).sum()))
                .limit(PendingTimeline.MAX_SHOWN_TOPICS)
                .forEach(topic -> services.topicName(topic.getKey())
                        .ifPresent(name -> topic.getValue().forEach(topics.putArray(name)::add)));
        return HttpReply.of(json.put("earlier", fromMs.isEmpty() ? 0 : timeline.earlier())
                .put("later", timeline.later())
                .put("medianDue", Json.orNull(timeline.medianDueMs()))
                .put("exact", timeline.exact()));
    }
}
