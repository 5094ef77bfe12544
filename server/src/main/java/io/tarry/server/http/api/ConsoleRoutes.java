package io.tarry.server.http.api;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Serves the console's static files, and the description of the API from which the console gets all its data. */
final class ConsoleRoutes {
    private static final String FOLDER = "/io/tarry/server/web/";

    private ConsoleRoutes() {}

    static List<Route> routes() {
        return List.of(
                Route.get("/", RoutePermission.LOGIN, call -> file("index.html", "text/html")),
                Route.get("/openapi\\.yaml", RoutePermission.LOGIN, call -> file("openapi.yaml", "application/yaml")),
                filesEndingIn("css", "text/css"),
                filesEndingIn("js", "text/javascript"),
                filesEndingIn("svg", "image/svg+xml"));
    }

    /** The pattern allows no dot in a folder's name, so a path cannot leave the console's folder. */
    private static Route filesEndingIn(String extension, String type) {
        return Route.get(
                "/(console(?:/[a-z-]{1,40}){0,3}\\." + extension + ")",
                RoutePermission.LOGIN,
                call -> file(call.pathParts().get(0), type));
    }

    private static HttpReply file(String name, String type) {
        try (InputStream in = ConsoleRoutes.class.getResourceAsStream(FOLDER + name)) {
            if (in == null) {
                throw new HttpError(HttpResponseStatus.NOT_FOUND, "The console has no such file. Reload the page.");
            }
            return new HttpReply(HttpResponseStatus.OK, type + "; charset=utf-8", in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
