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
 * Refuses requests that another site's web page makes through the user's browser. Such a page can send them directly,
 * or under its own host name after pointing that name at this address (DNS rebinding). An IP address cannot be rebound,
 * so any IP address is accepted as the host.
 *
 * @param allowedHosts the accepted host names besides localhost, in lower case
 */
record CrossSiteGuard(List<String> allowedHosts) {
    private static final Pattern PORT = Pattern.compile(":[0-9]+$");

    /**
     * The health probes skip the host check. Load balancers call them with any host name or none, and their responses
     * reveal nothing useful to another site.
     */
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
        // A request for an image or a link has no Origin header, so check Sec-Fetch-Site too. A link to the console is
        // harmless.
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
