package io.tarry.protocol.api.admin;

import io.tarry.broker.config.SettingChange;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.AlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiKeys;

/** Replaces all the settings of resources. Clients older than Kafka 2.3 have no other way to change settings. */
record AlterConfigsHandler(ConfigResourceTypes resources) implements ApiHandler<AlterConfigsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ALTER_CONFIGS;
    }

    @Override
    public CompletableFuture<AlterConfigsResponseData> handle(Request<AlterConfigsRequestData> request) {
        List<ConfigResourceTypes.Edit> edits = request.body().resources().stream()
                .map(each ->
                        new ConfigResourceTypes.Edit(each.resourceType(), each.resourceName(), () -> changesOf(each)))
                .toList();
        return resources
                .alter(edits, /* replace= */ true, request.body().validateOnly())
                .thenApply(outcomes -> new AlterConfigsResponseData()
                        .setResponses(outcomes.stream()
                                .map(AlterConfigsHandler::toResponse)
                                .toList()));
    }

    private static List<SettingChange> changesOf(AlterConfigsResource resource) {
        return resource.configs().stream()
                .map(config -> new SettingChange(OpType.SET, config.name(), config.value()))
                .toList();
    }

    private static AlterConfigsResourceResponse toResponse(ConfigResourceTypes.Outcome outcome) {
        return new AlterConfigsResourceResponse()
                .setResourceType(outcome.edit().type())
                .setResourceName(outcome.edit().name())
                .setErrorCode(outcome.error().error().code())
                .setErrorMessage(outcome.error().message());
    }
}
