package io.tarry.protocol.api.admin;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Lists the resources that have settings. Version 0 asks only for client metrics subscriptions, of which Tarry has
 * none.
 */
record ListConfigResourcesHandler(ConfigResourceTypes resources) implements ApiHandler<ListConfigResourcesRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.LIST_CONFIG_RESOURCES;
    }

    @Override
    public CompletableFuture<ListConfigResourcesResponseData> handle(Request<ListConfigResourcesRequestData> request) {
        Set<Byte> wanted = Set.copyOf(request.body().resourceTypes());
        if (wanted.stream().anyMatch(type -> ConfigResource.Type.forId(type) == ConfigResource.Type.UNKNOWN)) {
            throw Errors.UNSUPPORTED_VERSION.exception();
        }
        var response = new ListConfigResourcesResponseData();
        for (ConfigurableResources kind : resources.kinds()) {
            if (request.version() > 0
                    && (wanted.isEmpty() || wanted.contains(kind.type().id()))) {
                for (String name : kind.names()) {
                    response.configResources()
                            .add(new ListConfigResourcesResponseData.ConfigResource()
                                    .setResourceType(kind.type().id())
                                    .setResourceName(name));
                }
            }
        }
        return CompletableFuture.completedFuture(response);
    }
}
