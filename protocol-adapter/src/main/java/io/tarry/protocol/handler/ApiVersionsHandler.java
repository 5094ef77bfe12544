package io.tarry.protocol.handler;

import io.tarry.protocol.handler.Features.Feature;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.ApiVersionsResponseData.SupportedFeatureKey;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiVersionsRequest;

/**
 * Tells a client which APIs, versions and features this server supports. It is the only handler that is also called for
 * unsupported versions.
 */
final class ApiVersionsHandler implements ApiHandler<ApiVersionsRequestData> {
    private static final short FIRST_VERSION_WITH_FEATURES = 3;
    /** Older clients fail on a feature whose range starts at 0. */
    private static final short FIRST_VERSION_WITH_FEATURES_FROM_ZERO = 4;

    private final String clusterId;
    private final int nodeId;
    private final Features features;
    private final List<ApiHandler<?>> advertised;

    ApiVersionsHandler(String clusterId, int nodeId, Features features, List<? extends ApiHandler<?>> others) {
        this.clusterId = clusterId;
        this.nodeId = nodeId;
        this.features = features;
        advertised = new ArrayList<>(others);
        advertised.add(this);
        advertised.sort(Comparator.comparingInt(handler -> handler.key().id));
    }

    @Override
    public ApiKeys key() {
        return ApiKeys.API_VERSIONS;
    }

    @Override
    public CompletableFuture<ApiVersionsResponseData> handle(Request<ApiVersionsRequestData> request) {
        Errors error = check(request.body(), request.version());
        var response = new ApiVersionsResponseData().setErrorCode(error.code());
        if (error == Errors.UNSUPPORTED_VERSION) {
            response.apiKeys().add(rangeOf(this));
        } else if (error == Errors.NONE) {
            advertised.forEach(handler -> response.apiKeys().add(rangeOf(handler)));
            if (request.version() >= FIRST_VERSION_WITH_FEATURES) {
                addFeatures(response, request.version());
            }
        }
        return CompletableFuture.completedFuture(response);
    }

    private Errors check(ApiVersionsRequestData body, short version) {
        if (version < oldestVersion() || version > latestVersion()) {
            return Errors.UNSUPPORTED_VERSION;
        }
        if (!new ApiVersionsRequest(body, version).isValid()) {
            return Errors.INVALID_REQUEST;
        }
        boolean meantForAnotherNode =
                body.clusterId() != null && !(body.clusterId().equals(clusterId) && body.nodeId() == nodeId);
        return meantForAnotherNode ? Errors.REBOOTSTRAP_REQUIRED : Errors.NONE;
    }

    private static ApiVersion rangeOf(ApiHandler<?> handler) {
        // Older releases of librdkafka compress only if Produce is advertised from v0, though they never send that.
        short oldest = handler.key() == ApiKeys.PRODUCE ? 0 : handler.oldestVersion();
        return new ApiVersion()
                .setApiKey(handler.key().id)
                .setMinVersion(oldest)
                .setMaxVersion(handler.latestVersion());
    }

    private void addFeatures(ApiVersionsResponseData response, short version) {
        response.setFinalizedFeaturesEpoch(features.epoch());
        for (Feature feature : features.features()) {
            if (feature.minVersion() > 0 || version >= FIRST_VERSION_WITH_FEATURES_FROM_ZERO) {
                response.supportedFeatures()
                        .add(new SupportedFeatureKey()
                                .setName(feature.name())
                                .setMinVersion((short) feature.minVersion())
                                .setMaxVersion((short) feature.maxVersion()));
            }
            if (feature.level() > 0) {
                response.finalizedFeatures()
                        .add(new FinalizedFeatureKey()
                                .setName(feature.name())
                                .setMinVersionLevel((short) feature.level())
                                .setMaxVersionLevel((short) feature.level()));
            }
        }
    }
}
