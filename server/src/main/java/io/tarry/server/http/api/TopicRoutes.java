package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.config.Setting;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.pending.PendingSize;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that list and describe topics. */
record TopicRoutes(ShardServices services) {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    List<Route> routes() {
        return List.of(
                Route.get("/api/topics", RoutePermission.IN_HANDLER, this::list, "contains", "limit", "cursor"),
                Route.get(
                        "/api/topics/([^/]+)",
                        RoutePermission.topicInPath(AclOperation.DESCRIBE),
                        this::describe,
                        "defaults",
                        "sizes"));
    }

    private HttpReply list(ApiCall call) {
        int limit = call.count("limit", DEFAULT_LIMIT, MAX_LIMIT);
        String part = call.text("contains").orElse("");
        String after = call.text("cursor").orElse("");
        List<Topic> found = services.topics()
                .filter(topic -> topic.name().contains(part) && topic.name().compareTo(after) > 0)
                .filter(topic -> call.permissions().allowOnTopic(AclOperation.DESCRIBE, topic.name()))
                .sorted(Comparator.comparing(Topic::name))
                .limit(limit + 1L)
                .toList();
        Map<Integer, Long> pending =
                Futures.await(services.broker().timers().stats()).pendingByTopic();
        ObjectNode json = Json.object();
        ArrayNode topics = json.putArray("topics");
        found.stream()
                .limit(limit)
                .forEach(topic -> topics.addObject()
                        .put("name", topic.name())
                        .put("partitions", topic.partitionCount())
                        .put(
                                "offsets",
                                topic.partitions().stream()
                                        .mapToLong(TopicRoutes::offsetsIn)
                                        .sum())
                        .put("pending", pending.getOrDefault(topic.number(), 0L))
                        .put("paused", topic.policy().delayRules().paused()));
        return HttpReply.of(
                json.put("next", found.size() > limit ? found.get(limit - 1).name() : null));
    }

    private static long offsetsIn(Partition partition) {
        long startOffset = partition.startOffset();
        return partition.endOffset() - startOffset;
    }

    private HttpReply describe(ApiCall call) {
        Topic topic = services.topic(call.pathParts().get(0));
        ObjectNode json =
                Json.object().put("name", topic.name()).put("id", topic.id().toString());
        if (call.permissions().allowOnTopic(AclOperation.DESCRIBE_CONFIGS, topic.name())) {
            new TreeMap<>(topic.definition().settings()).forEach(json.putObject("settings")::put);
            if (call.flag("defaults")) {
                ObjectNode defaults = json.putObject("defaults");
                services.broker().topicSettings().describe(topic.definition().settings()).stream()
                        .filter(setting -> setting.source() != Setting.Source.TOPIC)
                        .forEach(setting -> defaults.put(setting.name(), setting.value()));
            }
        }
        PendingSize pending = Futures.await(services.broker().timers().stats())
                .sizeByTopic()
                .getOrDefault(topic.number(), PendingSize.NONE);
        json.put("pending", pending.timers()).put("pendingBytes", pending.bytes());
        TopicDelayRules rules = topic.policy().delayRules();
        json.put("paused", rules.paused()).put("maxPerSecond", rules.isPaced() ? rules.maxPerSecond() : null);
        json.putObject("rights")
                .put("read", call.permissions().allowOnTopic(AclOperation.READ, topic.name()))
                .put("write", call.permissions().allowOnTopic(AclOperation.WRITE, topic.name()))
                .put("alterConfigs", call.permissions().allowOnTopic(AclOperation.ALTER_CONFIGS, topic.name()));
        boolean withSizes = call.flag("sizes");
        ArrayNode partitions = json.putArray("partitions");
        for (Partition partition : topic.partitions()) {
            ObjectNode row =
                    partitions.addObject().put("start", partition.startOffset()).put("end", partition.endOffset());
            if (withSizes) {
                row.put("bytes", services.broker().offsets().sizeBytes(partition));
            }
        }
        return HttpReply.of(json);
    }
}
