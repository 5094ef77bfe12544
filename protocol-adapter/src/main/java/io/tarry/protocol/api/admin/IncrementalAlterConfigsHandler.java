package io.tarry.protocol.api.admin;

import io.tarry.broker.config.SettingChange;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiKeys;

/** Changes single settings of resources. */
record IncrementalAlterConfigsHandler(ConfigResourceTypes resources)
        implements ApiHandler<IncrementalAlterConfigsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.INCREMENTAL_ALTER_CONFIGS;
    }

    @Override
    public CompletableFuture<IncrementalAlterConfigsResponseData> handle(
            Request<IncrementalAlterConfigsRequestData> request) {
        List<ConfigResourceTypes.Edit> edits = request.body().resources().stream()
                .map(each ->
                        new ConfigResourceTypes.Edit(each.resourceType(), each.resourceName(), () -> changesOf(each)))
                .toList();
        return resources
                .alter(edits, /* replace= */ false, request.body().validateOnly())
                .thenApply(outcomes -> new IncrementalAlterConfigsResponseData()
                        .setResponses(outcomes.stream()
                                .map(IncrementalAlterConfigsHandler::toResponse)
                                .toList()));
    }

    private static List<SettingChange> changesOf(AlterConfigsResource resource) {
        return resource.configs().stream()
                .map(config -> new SettingChange(operationOf(config), config.name(), config.value()))
                .toList();
    }

    private static OpType operationOf(AlterableConfig config) {
        OpType operation = OpType.forId(config.configOperation());
        if (operation == null) {
            throw new InvalidRequestException("There is no operation " + config.configOperation()
                    + ". Use 0 to set, 1 to delete, 2 to append or 3 to subtract.");
        }
        return operation;
    }

    private static AlterConfigsResourceResponse toResponse(ConfigResourceTypes.Outcome outcome) {
        return new AlterConfigsResourceResponse()
                .setResourceType(outcome.edit().type())
                .setResourceName(outcome.edit().name())
                .setErrorCode(outcome.error().error().code())
                .setErrorMessage(outcome.error().message());
    }
}
