package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.ops.RecordFields;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.resource.ResourceType;

/** The routes that create, alter and delete topics. They need the same permissions as Kafka's requests do. */
record TopicEditRoutes(ShardServices services) {
    List<Route> routes() {
        return Stream.of(
                        Route.post("/api/topics", RoutePermission.IN_HANDLER, this::create),
                        Route.post("/api/topics/([^/]+)/alter", RoutePermission.IN_HANDLER, this::alter),
                        Route.post(
                                "/api/topics/([^/]+)/delete",
                                RoutePermission.topicInPath(AclOperation.DELETE),
                                this::delete))
                .map(Route::onLeader)
                .toList();
    }

    private HttpReply create(ApiCall call) {
        JsonNode body = bodyOf(call, List.of("name", "partitions", "settings"));
        if (!body.path("name").isTextual()) {
            throw HttpError.badRequest("Give the topic's name as a string, as in {\"name\": \"orders\"}.");
        }
        String name = body.get("name").textValue();
        if (!call.permissions().allowCreating(name)) {
            throw call.permissions().refusal(AclOperation.CREATE, ResourceType.TOPIC, name);
        }
        var request = new TopicCreation(
                name,
                partitionsOf(body).orElse(TopicCreation.DEFAULT),
                TopicCreation.DEFAULT,
                Map.of(),
                changeOf(body).apply(Map.of()));
        try {
            return describe(call, Futures.await(admin().create(request, /* validateOnly= */ false)));
        } catch (TopicExistsException e) {
            throw new HttpError(HttpResponseStatus.CONFLICT, e.getMessage() + " Alter it, or choose another name.");
        }
    }

    private HttpReply alter(ApiCall call) {
        String name = call.pathParts().get(0);
        JsonNode body = bodyOf(call, List.of("partitions", "settings"));
        OptionalInt partitions = partitionsOf(body);
        UnaryOperator<Map<String, String>> change = changeOf(body);
        boolean changesSettings = !body.path("settings").isEmpty();
        if (partitions.isEmpty() && !changesSettings) {
            throw HttpError.badRequest("Say what to change: partitions, settings or both.");
        }
        if (partitions.isPresent()) {
            call.permissions().require(AclOperation.ALTER, ResourceType.TOPIC, name);
        }
        if (changesSettings) {
            call.permissions().require(AclOperation.ALTER_CONFIGS, ResourceType.TOPIC, name);
        }
        TopicDefinition topic = services.topic(name).definition();
        checkRemovedNames(body, topic);
        // Check the settings first, so that a request with a wrong one changes nothing.
        if (changesSettings) {
            Futures.await(admin().alter(name, change, /* validateOnly= */ true));
        }
        if (partitions.isPresent() && partitions.getAsInt() != topic.partitionCount()) {
            topic = Futures.await(admin().grow(name, partitions.getAsInt(), null, /* validateOnly= */ false));
        }
        return describe(
                call, changesSettings ? Futures.await(admin().alter(name, change, /* validateOnly= */ false)) : topic);
    }

    /** Removing a misspelled setting would succeed, and leave the real one in force. */
    private void checkRemovedNames(JsonNode body, TopicDefinition topic) {
        body.path("settings").forEachEntry((name, value) -> {
            if (value.isNull()
                    && !topic.settings().containsKey(name)
                    && !services.broker().topicSettings().definition().names().contains(name)) {
                throw HttpError.badRequest("There is no topic setting '" + name
                        + "' to remove. Describe the topic to see those that it has.");
            }
        });
    }

    private HttpReply delete(ApiCall call) {
        String name = services.topic(call.pathParts().get(0)).name();
        Futures.await(admin().delete(name));
        return HttpReply.of(Json.object().put("deleted", name));
    }

    private static JsonNode bodyOf(ApiCall call, List<String> fields) {
        JsonNode body = call.json();
        if (!body.isObject() || !body.properties().stream().allMatch(field -> fields.contains(field.getKey()))) {
            throw HttpError.badRequest("The body must be a JSON object with some of the fields " + fields + ".");
        }
        return body;
    }

    private static OptionalInt partitionsOf(JsonNode body) {
        try {
            return RecordFields.wholeNumber(body.path("partitions"), "partitions", 1, Integer.MAX_VALUE).stream()
                    .mapToInt(Math::toIntExact)
                    .findFirst();
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(String.valueOf(e.getMessage()));
        }
    }

    /** Returns the function that applies the body's settings to a topic's. A null removes a setting. */
    private static UnaryOperator<Map<String, String>> changeOf(JsonNode body) {
        JsonNode given = body.path("settings");
        if (body.hasNonNull("settings")
                && (!given.isObject() || given.valueStream().anyMatch(JsonNode::isContainerNode))) {
            throw HttpError.badRequest(
                    "Give the settings as an object, such as {\"delay.history.ms\": 0, \"cleanup.policy\": \"compact,delete\"}.");
        }
        return before -> {
            var after = new TreeMap<>(before);
            given.forEachEntry(
                    (name, value) -> after.compute(name, (same, old) -> value.isNull() ? null : value.asText()));
            return after;
        };
    }

    private static HttpReply describe(ApiCall call, TopicDefinition topic) {
        ObjectNode json = Json.object()
                .put("name", topic.name())
                .put("id", topic.id().toString())
                .put("partitions", topic.partitionCount());
        if (call.permissions().allowOnTopic(AclOperation.DESCRIBE_CONFIGS, topic.name())) {
            new TreeMap<>(topic.settings()).forEach(json.putObject("settings")::put);
        }
        return HttpReply.of(json);
    }

    private TopicAdmin admin() {
        return services.broker().topicAdmin();
    }
}
