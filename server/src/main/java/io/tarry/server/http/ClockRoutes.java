package io.tarry.server.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.ops.TestClock;
import io.tarry.server.show.Json;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.acl.AclOperation;

/** Reads the clock by which records fall due, and moves it if it is a test clock. */
record ClockRoutes(Services services) {
    List<Route> routes() {
        return List.of(
                Route.get("/api/clock", Need.LOGIN, call -> now()),
                Route.post("/api/clock/advance", Need.cluster(AclOperation.ALTER), this::advance, "by"));
    }

    private Reply advance(Call call) {
        if (!(services.delayClock() instanceof TestClock clock)) {
            throw new HttpError(
                    HttpResponseStatus.CONFLICT,
                    "This broker keeps real time. For tests, start one with --test-clock.");
        }
        long stepMs = call.durationMs("by").orElseThrow(() -> HttpError.badRequest("Say how far, as in by=30d."));
        try {
            if (services.broker().leadership().isLeading()) {
                clock.advance(Duration.ofMillis(stepMs), services.broker().timers());
            } else {
                clock.jump(Duration.ofMillis(stepMs));
            }
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(String.valueOf(e.getMessage()));
        }
        return now();
    }

    private Reply now() {
        return Reply.of(Json.object().put("now", services.delayClock().wallMs()));
    }
}
