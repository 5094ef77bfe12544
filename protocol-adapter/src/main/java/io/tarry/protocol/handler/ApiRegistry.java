package io.tarry.protocol.handler;

import java.util.List;
import org.apache.kafka.common.protocol.ApiKeys;
import org.jspecify.annotations.Nullable;

/**
 * The APIs that a server serves: the given handlers, and an ApiVersions handler that advertises exactly those.
 * Immutable.
 */
public final class ApiRegistry {
    private final @Nullable Api[] apisById;

    /** A handler with its properties, which are cached here so that they are not computed for each request. */
    public record Api(
            ApiKeys key, short oldestVersion, short latestVersion, Pipelining pipelining, ApiHandler<?> handler) {
        public boolean supports(short version) {
            return version >= oldestVersion && version <= latestVersion;
        }
    }

    public ApiRegistry(String clusterId, int nodeId, List<? extends ApiHandler<?>> handlers) {
        this(clusterId, nodeId, Features.NONE, handlers);
    }

    public ApiRegistry(String clusterId, int nodeId, Features features, List<? extends ApiHandler<?>> handlers) {
        ApiKeys[] keys = ApiKeys.values();
        apisById = new Api[keys[keys.length - 1].id + 1];
        handlers.forEach(this::register);
        register(new ApiVersionsHandler(clusterId, nodeId, features, handlers));
    }

    private void register(ApiHandler<?> handler) {
        ApiKeys key = handler.key();
        if (apisById[key.id] != null) {
            throw new IllegalArgumentException(key.name + " has two handlers.");
        }
        apisById[key.id] =
                new Api(key, handler.oldestVersion(), handler.latestVersion(), handler.pipelining(), handler);
    }

    public @Nullable Api find(short id) {
        return id >= 0 && id < apisById.length ? apisById[id] : null;
    }
}
