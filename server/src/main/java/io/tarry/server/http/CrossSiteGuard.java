package io.tarry.server.http;

import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.util.NetUtil;
import io.tarry.server.http.route.HttpError;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Keeps out other sites' pages. Such a page can make a browser send requests here, either openly, or under a name of
 * its own that it has pointed at this address. An address cannot be pointed elsewhere, so any is a safe host.
 *
 * @param allowedHosts the names besides localhost, in lower case
 */
record CrossSiteGuard(List<String> allowedHosts) {
    private static final Pattern PORT = Pattern.compile(":[0-9]+$");

    /** Load balancers ask for these under any name or none, and the answers tell another site nothing of value. */
    private static final Pattern PROBE = Pattern.compile("/(health|ready)(\\?.*)?");

    void check(FullHttpRequest request) {
        String host = request.headers().get(HttpHeaderNames.HOST, "").toLowerCase(Locale.ROOT);
        if (!PROBE.matcher(request.uri()).matches()
                && !isOurs(PORT.matcher(host).replaceFirst(""))) {
            throw new HttpError(
                    HttpResponseStatus.FORBIDDEN,
                    "Call this API as localhost or by its address, or add this name to " + HttpConfig.ALLOWED_HOSTS
                            + ".");
        }
        String origin = request.headers().get(HttpHeaderNames.ORIGIN);
        boolean foreignOrigin = origin != null
                && !origin.equalsIgnoreCase("http://" + host)
                && !origin.equalsIgnoreCase("https://" + host);
        // An image or a link has no Origin. A link to the console is harmless.
        boolean foreignLink = request.headers().get("sec-fetch-site", "").endsWith("-site")
                && !request.uri().equals("/");
        if (foreignOrigin || foreignLink) {
            throw new HttpError(HttpResponseStatus.FORBIDDEN, "This API does not answer another site's page.");
        }
    }

    private boolean isOurs(String name) {
        return name.equals("localhost")
                || allowedHosts.contains(name)
                || NetUtil.isValidIpV4Address(name)
                || NetUtil.isValidIpV6Address(name);
    }
}
