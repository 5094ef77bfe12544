package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.topic.Topic;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.history.HistoryCursor;
import io.tarry.scheduler.history.HistoryPage;
import io.tarry.scheduler.history.HistoryReader;
import io.tarry.scheduler.pending.PendingSize;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import io.tarry.store.command.FeatureLevel;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that show pending records and the history of ids. */
record DelayedRoutes(ShardServices services) {
    static final int DEFAULT_LIMIT = 100;

    /** The most due times of a series that one answer has. */
    static final int MAX_TIMES = 100;

    /** A request that works through many records answers after about this long, with a cursor from which to go on. */
    static final long WORK_NS = TimeUnit.SECONDS.toNanos(5);

    List<Route> routes() {
        RoutePermission read = RoutePermission.topicOr(AclOperation.READ, AclOperation.CLUSTER_ACTION);
        RoutePermission describe = RoutePermission.topicOr(AclOperation.DESCRIBE, AclOperation.DESCRIBE);
        String[] listing = {"topic", "tag", "tagHex", "all", "from", "until", "limit", "cursor", "dryRun"};
        return List.of(
                Route.get("/api/delayed", read, this::list, listing).withRecords(),
                Route.get("/api/delayed/list", read, this::list, listing).withRecords(),
                Route.get("/api/delayed/stats", describe, this::stats, "topic"),
                Route.get(
                                "/api/delayed/record",
                                RoutePermission.IN_HANDLER,
                                this::show,
                                "topic",
                                "id",
                                "idHex",
                                "handle",
                                "times")
                        .withRecords(),
                Route.get("/api/delayed/history", read, this::history, "topic", "id", "idHex", "limit", "cursor")
                        .onLeader());
    }

    private HttpReply list(ApiCall call) {
        var names = new PendingNames(services, call);
        if (call.flag("dryRun")) {
            return count(names.many(), names.listCursor());
        }
        TimerPage page = Futures.await(timers().list(
                        names.many(),
                        names.listCursor(),
                        call.count("limit", DEFAULT_LIMIT, TimerAdmin.MAX_PAGE_RECORDS)));
        ObjectNode json = stamped();
        ArrayNode records = json.putArray("records");
        page.records().forEach(record -> describe(record).ifPresent(records::add));
        if (!page.damaged().isEmpty()) {
            json.set("damaged", DamagedRoutes.describe(page, services));
        }
        return HttpReply.of(json.put("count", records.size()).put("next", Objects.toString(page.next(), null)));
    }

    private HttpReply count(TimerSelection selection, ListCursor from) {
        long startNs = services.delayClock().monotonicNs();
        long count = 0;
        ListCursor next = from;
        do {
            TimerAdmin.CountPage page = Futures.await(timers().count(selection, next));
            count += page.records();
            next = page.next();
        } while (next != null && services.delayClock().monotonicNs() - startNs < WORK_NS);
        return HttpReply.of(stamped().put("count", count).put("next", Objects.toString(next, null)));
    }

    private HttpReply stats(ApiCall call) {
        OptionalInt only = new PendingNames(services, call).topic();
        TimerStats stats = Futures.await(timers().stats());
        var byName = new TreeMap<String, PendingSize>();
        stats.sizeByTopic().forEach((topic, size) -> {
            if (topic == only.orElse(topic)) {
                services.topicName(topic).ifPresent(name -> byName.put(name, size));
            }
        });
        ObjectNode json = stamped()
                .put(
                        "pending",
                        byName.values().stream().mapToLong(PendingSize::timers).sum())
                .put(
                        "pendingBytes",
                        byName.values().stream().mapToLong(PendingSize::bytes).sum());
        ObjectNode topics = json.putObject("topics");
        byName.forEach((name, size) -> topics.put(name, size.timers()));
        Stream<Topic> shown =
                call.text("topic").map(name -> Stream.of(services.topic(name))).orElseGet(services::topics);
        shown.filter(topic -> topic.policy().delayRules().paused())
                .map(Topic::name)
                .sorted()
                .forEach(json.putArray("pausedTopics")::add);
        OptionalLong nextDueMs = only.isPresent() ? nextDueMs(only) : stats.nextDueMs();
        json.put("nextDue", Json.orNull(nextDueMs))
                .put("paused", stats.paused())
                .put("damaged", stats.setAside())
                .put("released", stats.released())
                .put("cancelled", stats.cancelled())
                .put("replaced", stats.replaced())
                .put("missedCancels", stats.missedCancels())
                .put("expired", stats.expired())
                .put("ignored", stats.ignored());
        json.putObject("lateness")
                .put("records", stats.lateness().records())
                .put("medianMs", stats.lateness().medianMs())
                .put("p99Ms", stats.lateness().p99Ms())
                .put("maxMs", stats.lateness().maxMs());
        return HttpReply.of(json);
    }

    private OptionalLong nextDueMs(OptionalInt topic) {
        TimerPage page = Futures.await(timers().list(TimerSelection.of(topic), ListCursor.START, 1));
        return Stream.concat(
                        page.records().stream().map(TimerEntry::dueMs),
                        page.damaged().stream().map(each -> each.known().dueMs()))
                .mapToLong(Long::longValue)
                .findFirst();
    }

    private HttpReply show(ApiCall call) {
        int times = call.count("times", 0, MAX_TIMES);
        Supplier<HttpError> notPending = () -> new HttpError(
                HttpResponseStatus.NOT_FOUND, "No such record is pending. It was delivered, cancelled or never sent.");
        TimerEntry record = new PendingNames(services, call)
                .one(AclOperation.READ)
                .flatMap(ref -> Futures.await(timers().find(ref)))
                .orElseThrow(notPending);
        ObjectNode json = describe(record).orElseThrow(notPending);
        if (times > 0) {
            record.dueTimesMs(services.delayClock().wallMs(), times).forEach(json.putArray("times")::add);
        }
        return HttpReply.of(json);
    }

    private HttpReply history(ApiCall call) {
        var names = new PendingNames(services, call);
        Optional<ByteBuffer> id = names.identifier("id");
        if (id.isEmpty() || names.topic().isEmpty()) {
            throw HttpError.badRequest("Give the topic and the id whose history you want.");
        }
        services.broker().leadership().featureLevel().require(FeatureLevel.SCHEDULES, "The history of ids");
        Topic topic = services.topic(call.text("topic").orElseThrow());
        HistoryPage page = Futures.await(timers().history(
                        topic.number(),
                        id.get(),
                        call.parse("cursor", "the next of an earlier answer", HistoryCursor::parse)
                                .orElse(HistoryCursor.START),
                        call.count("limit", DEFAULT_LIMIT, HistoryReader.MAX_PAGE_EVENTS)));
        ObjectNode json = stamped().put("historyMs", topic.policy().delayRules().historyMs());
        json.putArray("events").addAll(page.events().stream().map(Json::of).toList());
        return HttpReply.of(json.put("next", Objects.toString(page.next(), null)));
    }

    private Optional<ObjectNode> describe(TimerEntry record) {
        return services.topicName(record.topic())
                .map(topic -> Json.of(topic, record, services.maxJsonBytes())
                        .put("handle", services.prefixed(record.handle())));
    }

    private ObjectNode stamped() {
        return Json.object().put("now", services.delayClock().wallMs());
    }

    private TimerAdmin timers() {
        return services.broker().timers();
    }
}
