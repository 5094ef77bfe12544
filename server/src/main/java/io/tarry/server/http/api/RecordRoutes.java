package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.browse.RecordPage;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.find.KeyPage;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.topic.Partition;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import io.tarry.store.file.DamagedFileException;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that read a partition's records and find records by key. */
record RecordRoutes(ShardServices services) {
    private static final int DEFAULT_LIMIT = 100;
    private static final Pattern CURSOR = Pattern.compile("([0-9]{1,18})-([0-9]{1,18})");

    List<Route> routes() {
        return List.of(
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

    private HttpReply browse(ApiCall call) {
        Partition partition = services.topic(call.pathParts().get(0))
                .partition(Integer.parseInt(call.pathParts().get(1)));
        if (partition == null) {
            throw new HttpError(HttpResponseStatus.NOT_FOUND, "The topic has no such partition.");
        }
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
                call.parse("cursor", "the next of an earlier answer", RecordRoutes::toCursor)
                        .orElse(KeyQuery.Cursor.START));
        KeyPage page = Futures.await(services.broker().keySearch().find(query));
        KeyQuery.Cursor next = page.next();
        return HttpReply.of(
                listOf(page.records()).put("next", next == null ? null : next.position() + "-" + next.offset()));
    }

    private static KeyQuery.Cursor toCursor(String text) {
        Matcher parts = CURSOR.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException();
        }
        return new KeyQuery.Cursor(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
    }
}
