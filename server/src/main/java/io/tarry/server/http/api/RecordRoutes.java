package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.browse.BrowsedPage;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.browse.RecordPage;
import io.tarry.broker.browse.TopicBrowser;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.find.KeyPage;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.find.RecordPoint;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import io.tarry.store.file.DamagedFileException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that read the records of a topic or a partition, and find records by key. */
record RecordRoutes(ShardServices services) {
    private static final int DEFAULT_LIMIT = 100;

    List<Route> routes() {
        return List.of(
                Route.get(
                                "/api/topics/([^/]+)/records",
                                RoutePermission.topicInPath(AclOperation.READ),
                                this::browseTopic,
                                "partition",
                                "offset",
                                "from",
                                "after",
                                "before",
                                "limit")
                        .withRecords(),
                Route.get(
                                "/api/topics/([^/]+)/partitions/([0-9]{1,9})/records",
                                RoutePermission.topicInPath(AclOperation.READ),
                                this::browse,
                                "offset",
                                "limit")
                        .withRecords(),
                Route.get(
                                "/api/topics/([^/]+)/find",
                                RoutePermission.topicInPath(AclOperation.READ),
                                this::find,
                                "key",
                                "keyHex",
                                "from",
                                "until",
                                "limit",
                                "cursor")
                        .withRecords());
    }

    private HttpReply browseTopic(ApiCall call) {
        Topic topic = services.topic(call.pathParts().get(0));
        Optional<Partition> only =
                call.parse("partition", "a whole number", Integer::parseInt).map(index -> partitionOf(topic, index));
        List<Partition> partitions = only.map(List::of).orElseGet(topic::partitions);
        if (Stream.of("offset", "from", "after", "before")
                        .flatMap(name -> call.text(name).stream())
                        .count()
                > 1) {
            throw HttpError.badRequest("Give only one of offset, from, after and before.");
        }
        TopicBrowser browser = services.broker().topicBrowser();
        Optional<RecordPoint> start = call.parse("offset", "a whole number", Long::parseLong)
                .map(offset -> browser.pointAtOffset(
                        only.orElseThrow(() ->
                                HttpError.badRequest("Each partition has its own offsets. Give the partition too.")),
                        Math.max(offset, 0)))
                .or(() -> call.timeMs("from").map(timeMs -> browser.pointAtTime(partitions, timeMs)))
                .or(() -> pointOf(call, "after"));
        try {
            BrowsedPage page = browser.read(
                    partitions,
                    start.or(() -> pointOf(call, "before")).orElse(RecordPoint.END),
                    /* forwards= */ start.isPresent(),
                    call.count("limit", DEFAULT_LIMIT, RecordBrowser.MAX_PAGE_RECORDS));
            ObjectNode json = Json.object();
            json.putArray("records")
                    .addAll(page.records().stream().map(this::describe).toList());
            return HttpReply.of(json.put("previous", Objects.toString(page.previous(), null))
                    .put("next", Objects.toString(page.next(), null)));
        } catch (DamagedFileException e) {
            throw new CompletionException(e);
        }
    }

    private ObjectNode describe(BrowsedPage.Item item) {
        ObjectNode json = Json.of(item.record(), services.maxJsonBytes());
        return item.transaction() == BrowsedPage.TransactionState.NONE
                ? json
                : json.put("transaction", item.transaction().name().toLowerCase(Locale.ROOT));
    }

    private static Optional<RecordPoint> pointOf(ApiCall call, String name) {
        return call.parse(name, "a cursor from an earlier answer", RecordPoint::parse);
    }

    private static Partition partitionOf(Topic topic, int index) {
        Partition partition = topic.partition(index);
        if (partition == null) {
            throw new HttpError(HttpResponseStatus.NOT_FOUND, "The topic has no such partition.");
        }
        return partition;
    }

    private HttpReply browse(ApiCall call) {
        Partition partition = partitionOf(
                services.topic(call.pathParts().get(0)),
                Integer.parseInt(call.pathParts().get(1)));
        try {
            RecordPage page = services.broker()
                    .browser()
                    .read(
                            partition,
                            call.parse("offset", "a whole number", Long::parseLong)
                                    .orElse(0L),
                            call.count("limit", DEFAULT_LIMIT, RecordBrowser.MAX_PAGE_RECORDS));
            return HttpReply.of(listOf(page.records()).put("next", page.nextOffset()));
        } catch (DamagedFileException e) {
            throw new CompletionException(e);
        }
    }

    private ObjectNode listOf(List<FoundRecord> records) {
        ObjectNode json = Json.object();
        json.putArray("records")
                .addAll(records.stream()
                        .map(record -> Json.of(record, services.maxJsonBytes()))
                        .toList());
        return json;
    }

    private HttpReply find(ApiCall call) {
        var query = new KeyQuery(
                call.pathParts().get(0),
                call.bytes("key").orElseThrow(() -> HttpError.badRequest("Give the key to find, as key or keyHex.")),
                call.timeMs("from").orElse(Long.MIN_VALUE),
                call.timeMs("until").orElse(Long.MAX_VALUE),
                call.count("limit", DEFAULT_LIMIT, KeyQuery.MAX_LIMIT),
                pointOf(call, "cursor").orElse(RecordPoint.START));
        KeyPage page = Futures.await(services.broker().keySearch().find(query));
        return HttpReply.of(listOf(page.records()).put("next", Objects.toString(page.next(), null)));
    }
}
