package io.tarry.server.http.api;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.Broker;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.TestClock;
import io.tarry.server.show.Json;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.acl.AclOperation;

/** The routes that read the clock for due times, and advance it if it is a test clock. */
record ClockRoutes(ShardServices services) {
    List<Route> routes() {
        return List.of(
                Route.get("/api/clock", RoutePermission.LOGIN, call -> now()),
                Route.post("/api/clock/advance", RoutePermission.cluster(AclOperation.ALTER), this::advance, "by"));
    }

    private HttpReply advance(ApiCall call) {
        if (!(services.delayClock() instanceof TestClock clock)) {
            throw new HttpError(
                    HttpResponseStatus.CONFLICT,
                    "This broker keeps real time. For tests, start one with --test-clock.");
        }
        long stepMs = call.durationMs("by").orElseThrow(() -> HttpError.badRequest("Say how far, as in by=30d."));
        try {
            Broker entered = services.broker();
            List<TimerAdmin> led = IntStream.range(
                            0, entered.sharding().directory().layout().shardCount())
                    .mapToObj(entered.router()::local)
                    .filter(shard -> shard != null && shard.leadership().isLeading())
                    .map(Broker::timers)
                    .toList();
            if (!led.isEmpty()) {
                clock.advance(Duration.ofMillis(stepMs), led);
            } else {
                clock.jump(Duration.ofMillis(stepMs));
            }
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(String.valueOf(e.getMessage()));
        }
        return now();
    }

    private HttpReply now() {
        return HttpReply.of(Json.object().put("now", services.delayClock().wallMs()));
    }
}
