package io.tarry.server.http.api;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Serves the console's three static files. The console gets all its data from the API. */
final class ConsoleRoutes {
    private ConsoleRoutes() {}

    static List<Route> routes() {
        return List.of(
                Route.get("/", RoutePermission.LOGIN, call -> file("index.html", "text/html")),
                Route.get("/console\\.css", RoutePermission.LOGIN, call -> file("console.css", "text/css")),
                Route.get("/console\\.js", RoutePermission.LOGIN, call -> file("console.js", "text/javascript")));
    }

    private static HttpReply file(String name, String type) {
        try (InputStream in = requireNonNull(ConsoleRoutes.class.getResourceAsStream(name))) {
            return new HttpReply(HttpResponseStatus.OK, type + "; charset=utf-8", in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
