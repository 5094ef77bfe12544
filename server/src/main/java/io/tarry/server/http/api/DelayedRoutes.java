package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.TimerIds;
import io.tarry.scheduler.index.Timer;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.ops.PendingTimeline;
import io.tarry.server.show.Json;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** The routes that show, cancel and release pending records. */
record DelayedRoutes(ShardServices services) {
    static final int DEFAULT_LIMIT = 100;
    private static final Pattern CURSOR = Pattern.compile("([0-9]{1,19})-([0-9]{1,19})");

    List<Route> routes() {
        String[] naming = {"topic", "id", "idHex", "handle"};
        return List.of(
                Route.get(
                                "/api/delayed",
                                RoutePermission.topicOr(AclOperation.READ, AclOperation.CLUSTER_ACTION),
                                this::list,
                                "topic",
                                "from",
                                "until",
                                "limit",
                                "cursor")
                        .withRecords(),
                Route.get(
                        "/api/delayed/stats",
                        RoutePermission.topicOr(AclOperation.DESCRIBE, AclOperation.DESCRIBE),
                        this::stats,
                        "topic"),
                Route.get(
                        "/api/delayed/timeline",
                        RoutePermission.topicOr(AclOperation.DESCRIBE, AclOperation.DESCRIBE),
                        this::timeline,
                        "topic",
                        "span"),
                Route.get("/api/delayed/record", RoutePermission.IN_HANDLER, this::show, naming)
                        .withRecords(),
                Route.post("/api/delayed/cancel", RoutePermission.IN_HANDLER, this::cancel, naming)
                        .onLeader(),
                Route.post("/api/delayed/release", RoutePermission.IN_HANDLER, this::release, naming)
                        .onLeader());
    }

    private HttpReply list(ApiCall call) {
        Timer after = call.parse("cursor", "the next of an earlier answer", DelayedRoutes::toCursor)
                .orElse(Timer.point(Math.max(call.timeMs("from").orElse(0L), 0), 0));
        TimerPage page = Futures.await(timers().list(
                        topicNumber(call),
                        after,
                        call.timeMs("until").orElse(Long.MAX_VALUE),
                        call.count("limit", DEFAULT_LIMIT, TimerAdmin.MAX_PAGE_RECORDS)));
        ObjectNode json = stamped();
        ArrayNode records = json.putArray("records");
        page.records().forEach(record -> describe(record).ifPresent(records::add));
        if (!page.damaged().isEmpty()) {
            json.set("damaged", DamagedRoutes.describe(page, services));
        }
        return HttpReply.of(json.put("next", cursorAfter(page)));
    }

    static @Nullable String cursorAfter(TimerPage page) {
        Timer next = page.next();
        return next == null ? null : next.dueMs() + "-" + next.arrival();
    }

    static Timer toCursor(String text) {
        Matcher parts = CURSOR.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException();
        }
        return Timer.point(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
    }

    private HttpReply stats(ApiCall call) {
        OptionalInt only = topicNumber(call);
        TimerStats stats = Futures.await(timers().stats());
        var byName = new TreeMap<String, Long>();
        stats.pendingByTopic().forEach((topic, count) -> {
            if (topic == only.orElse(topic)) {
                services.topicName(topic).ifPresent(name -> byName.put(name, count));
            }
        });
        ObjectNode json = stamped()
                .put(
                        "pending",
                        byName.values().stream().mapToLong(Long::longValue).sum());
        byName.forEach(json.putObject("topics")::put);
        OptionalLong nextDueMs = only.isPresent() ? nextDueMs(only) : stats.nextDueMs();
        json.put("nextDue", nextDueMs.isPresent() ? nextDueMs.getAsLong() : null)
                .put("paused", stats.paused())
                .put("damaged", stats.setAside())
                .put("released", stats.released())
                .put("cancelled", stats.cancelled())
                .put("replaced", stats.replaced())
                .put("missedCancels", stats.missedCancels());
        json.putObject("lateness")
                .put("records", stats.lateness().records())
                .put("medianMs", stats.lateness().medianMs())
                .put("p99Ms", stats.lateness().p99Ms())
                .put("maxMs", stats.lateness().maxMs());
        return HttpReply.of(json);
    }

    /**
     * Finds a topic's earliest due time. All topics share one due index, so this has to page past the earlier records
     * of other topics.
     */
    private OptionalLong nextDueMs(OptionalInt topic) {
        for (Timer after = Timer.point(0, 0); after != null; ) {
            TimerPage page = Futures.await(timers().list(topic, after, Long.MAX_VALUE, 1));
            if (!page.records().isEmpty()) {
                return OptionalLong.of(page.records().get(0).dueMs());
            }
            after = page.next();
        }
        return OptionalLong.empty();
    }

    private HttpReply timeline(ApiCall call) {
        long nowMs = services.delayClock().wallMs();
        PendingTimeline timeline = PendingTimeline.of(timers(), topicNumber(call), nowMs, call.durationMs("span"));
        ObjectNode json = Json.object().put("now", nowMs).put("bucketMs", timeline.bucketMs());
        timeline.counts().forEach(json.putArray("counts")::add);
        return HttpReply.of(json.put("later", timeline.later()).put("exact", timeline.exact()));
    }

    private HttpReply show(ApiCall call) {
        return HttpReply.of(named(call, AclOperation.READ)
                .flatMap(ref -> Futures.await(timers().find(ref)))
                .flatMap(this::describe)
                .orElseThrow(() -> new HttpError(
                        HttpResponseStatus.NOT_FOUND,
                        "No such record is pending. It was delivered, cancelled or never sent.")));
    }

    private HttpReply cancel(ApiCall call) {
        return HttpReply.of(Json.object()
                .put(
                        "cancelled",
                        named(call, AclOperation.WRITE)
                                .map(ref -> Futures.await(timers().cancel(ref)))
                                .orElse(false)));
    }

    private HttpReply release(ApiCall call) {
        return HttpReply.of(Json.object()
                .put(
                        "released",
                        named(call, AclOperation.WRITE)
                                .map(ref -> Futures.await(timers().release(ref)))
                                .orElse(false)));
    }

    /**
     * Returns the pending record that the request identifies, after checking the caller's permission on the topic that
     * the record really belongs to. It is empty if no pending record has the given handle.
     */
    private Optional<TimerRef> named(ApiCall call, AclOperation operation) {
        call.text("topic").ifPresent(name -> call.permissions().require(operation, ResourceType.TOPIC, name));
        OptionalInt topic = topicNumber(call);
        Optional<ByteBuffer> id =
                call.bytes("id").map(bytes -> call.text("id").isPresent() ? TimerIds.normalise(bytes) : bytes);
        Optional<TimerHandle> handle = call.parse("handle", "one from a listing, such as 18-4711", TimerHandle::parse);
        if (id.isPresent() == handle.isPresent() || (id.isPresent() && topic.isEmpty())) {
            throw HttpError.badRequest("Name the record either by its topic and id, or by its handle.");
        }
        if (id.isPresent()) {
            if (!id.get().hasRemaining() || id.get().remaining() > DelayHeaders.MAX_ID_BYTES) {
                throw HttpError.badRequest("An id has 1 to " + DelayHeaders.MAX_ID_BYTES + " bytes.");
            }
            return Optional.of(new TimerRef.ById(topic.getAsInt(), id.get()));
        }
        var ref = new TimerRef.ByHandle(handle.get());
        Optional<Integer> realTopic = Futures.await(timers().topicOf(ref));
        if (topic.isPresent()
                && realTopic.filter(number -> number != topic.getAsInt()).isPresent()) {
            throw HttpError.badRequest("That handle belongs to another topic. Check it, or leave the topic out.");
        }
        return realTopic.flatMap(services::topicName).map(name -> {
            call.permissions().require(operation, ResourceType.TOPIC, name);
            return ref;
        });
    }

    private OptionalInt topicNumber(ApiCall call) {
        return call.text("topic").stream()
                .mapToInt(name -> services.topic(name).number())
                .findFirst();
    }

    private Optional<ObjectNode> describe(TimerEntry record) {
        return services.topicName(record.topic()).map(topic -> Json.of(topic, record, services.maxJsonBytes()));
    }

    private ObjectNode stamped() {
        return Json.object().put("now", services.delayClock().wallMs());
    }

    private TimerAdmin timers() {
        return services.broker().timers();
    }
}
