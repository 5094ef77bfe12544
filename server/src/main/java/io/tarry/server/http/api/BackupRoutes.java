package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.backup.BackupSession;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.http.route.ShardPrefixed;
import io.tarry.server.show.Json;
import io.tarry.store.file.DamagedFileException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;

/** The routes through which {@code tarry backup} reads the log. They give away all data, so they need the right that a Kafka replica has. */
record BackupRoutes(ShardServices services) {
    List<Route> routes() {
        RoutePermission replica = RoutePermission.cluster(AclOperation.CLUSTER_ACTION);
        return Stream.of(
                        Route.post("/api/backup/open", replica, call -> open()),
                        Route.post("/api/backup/confirm", replica, this::confirm, "session"),
                        Route.post("/api/backup/select", replica, this::select, "session", "file", "kept", "checksum"),
                        Route.post("/api/backup/read", replica, this::read, "session", "at"),
                        Route.post("/api/backup/close", replica, this::close, "session"))
                .map(Route::onLeader)
                .toList();
    }

    private HttpReply open() {
        if (!services.broker().leadership().isLeading()) {
            throw StatusRoutes.noLeader();
        }
        long timeMs = services.delayClock().wallMs();
        BackupSession session = services.backups().open();
        ObjectNode json = Json.object()
                .put("session", services.prefixed(session.id()))
                .put("clusterId", services.broker().storeStatus().clusterId())
                .put("time", timeMs);
        ArrayNode files = json.putArray("files");
        session.parts()
                .forEach(part -> files.addObject()
                        .put("name", part.name())
                        .put("size", part.fileBytes())
                        .put("maxContentBytes", part.maxContentBytes()));
        return HttpReply.of(json);
    }

    private HttpReply confirm(ApiCall call) {
        services.backups().confirm(sessionOf(call));
        return HttpReply.of(Json.object().put("confirmed", true));
    }

    private HttpReply select(ApiCall call) {
        int at = sessionOf(call).select(call.text("file").orElse(""), number(call, "kept"), number(call, "checksum"));
        return HttpReply.of(Json.object().put("at", at));
    }

    private HttpReply read(ApiCall call) {
        try {
            return new HttpReply(
                    HttpResponseStatus.OK,
                    "application/octet-stream",
                    sessionOf(call).read(number(call, "at")));
        } catch (DamagedFileException e) {
            // A cluster repairs the damage, so another attempt may work there.
            boolean isRepaired = services.broker().cluster().isReplicated();
            throw new HttpError(
                    isRepaired ? HttpResponseStatus.SERVICE_UNAVAILABLE : HttpResponseStatus.INTERNAL_SERVER_ERROR,
                    "The broker's " + e.getMessage() + ". "
                            + (isRepaired
                                    ? "It is being repaired from another node."
                                    : services.broker().storeReader().repairAdvice()));
        }
    }

    private HttpReply close(ApiCall call) {
        services.backups().end(sessionOf(call));
        return HttpReply.of(Json.object().put("closed", true));
    }

    private BackupSession sessionOf(ApiCall call) {
        return services.backups()
                .get(call.parse(
                                "session",
                                "one that /api/backup/open returned",
                                text -> ShardPrefixed.parse(text).valueOn(services.shard()))
                        .orElseThrow(() -> HttpError.badRequest("Give the session that /api/backup/open returned.")));
    }

    private static int number(ApiCall call, String name) {
        return call.parse(name, "a whole number", Integer::parseInt).orElse(0);
    }
}
