package io.tarry.protocol.api.access;

import io.tarry.broker.access.Acls;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateAclsResponseData.AclCreationResult;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsFilterResult;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.common.requests.CreateAclsRequest;
import org.apache.kafka.common.requests.DeleteAclsRequest;
import org.apache.kafka.common.requests.DeleteAclsResponse;
import org.apache.kafka.common.requests.DescribeAclsResponse;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;

/** Describes, creates and deletes ACLs. Describing and deleting scan all ACLs, so they run on the worker thread. */
final class AclHandlers {
    private static final int MAX_IN_REQUEST = 10_000;

    /** Limited because each filter is matched against every ACL. */
    private static final int MAX_FILTERS = 1000;

    private AclHandlers() {}

    record Describe(Acls acls) implements ApiHandler<DescribeAclsRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.DESCRIBE_ACLS;
        }

        @Override
        public CompletableFuture<DescribeAclsResponseData> handle(Request<DescribeAclsRequestData> request) {
            acls.requireEnforced();
            if (!request.onWorker()) {
                return request.retryOnWorker();
            }
            AclBindingFilter filter = filterOf(request.body());
            return CompletableFuture.completedFuture(new DescribeAclsResponseData()
                    .setResources(DescribeAclsResponse.aclsResources(acls.matching(filter))));
        }

        private static AclBindingFilter filterOf(DescribeAclsRequestData body) {
            return new AclBindingFilter(
                    new ResourcePatternFilter(
                            ResourceType.fromCode(body.resourceTypeFilter()),
                            body.resourceNameFilter(),
                            PatternType.fromCode(body.patternTypeFilter())),
                    new AccessControlEntryFilter(
                            body.principalFilter(),
                            body.hostFilter(),
                            AclOperation.fromCode(body.operation()),
                            AclPermissionType.fromCode(body.permissionType())));
        }
    }

    record Create(Acls acls) implements ApiHandler<CreateAclsRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.CREATE_ACLS;
        }

        @Override
        public CompletableFuture<CreateAclsResponseData> handle(Request<CreateAclsRequestData> request) {
            acls.requireEnforced();
            checkCount(request.body().creations(), MAX_IN_REQUEST);
            return Responses.forEach(
                            request.body().creations(),
                            creation -> Responses.attempt(
                                            () -> acls.create(parsed(() -> CreateAclsRequest.aclBinding(creation))))
                                    .handle((created, failure) -> {
                                        ApiError error = Responses.errorOf(failure);
                                        return new AclCreationResult()
                                                .setErrorCode(error.error().code())
                                                // Here Kafka's message for success is empty, not null.
                                                .setErrorMessage(error.isSuccess() ? "" : error.message());
                                    }))
                    .thenApply(new CreateAclsResponseData()::setResults);
        }
    }

    record Delete(Acls acls) implements ApiHandler<DeleteAclsRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.DELETE_ACLS;
        }

        @Override
        public CompletableFuture<DeleteAclsResponseData> handle(Request<DeleteAclsRequestData> request) {
            acls.requireEnforced();
            checkCount(request.body().filters(), MAX_FILTERS);
            if (!request.onWorker()) {
                return request.retryOnWorker();
            }
            // Match all filters before deleting anything, so that an ACL that two filters match is in both results.
            var matches = new ArrayList<List<AclBinding>>();
            int count = 0;
            for (AclBindingFilter filter : parsed(() -> new DeleteAclsRequest.Builder(request.body())
                    .build(request.version())
                    .filters())) {
                matches.add(acls.matching(filter));
                count += matches.get(matches.size() - 1).size();
                if (count > MAX_IN_REQUEST) {
                    throw new InvalidRequestException(
                            "Delete at most " + MAX_IN_REQUEST + " rules in one request. Narrow the filters.");
                }
            }
            return Responses.forEach(matches, this::delete).thenApply(new DeleteAclsResponseData()::setFilterResults);
        }

        private CompletableFuture<DeleteAclsFilterResult> delete(List<AclBinding> rules) {
            return Responses.forEach(
                            rules,
                            rule -> acls.delete(rule)
                                    .handle((deleted, failure) ->
                                            DeleteAclsResponse.matchingAcl(rule, Responses.errorOf(failure))))
                    .thenApply(new DeleteAclsFilterResult().setErrorMessage(null)::setMatchingAcls);
        }
    }

    private static void checkCount(List<?> items, int max) {
        if (items.size() > max) {
            throw new InvalidRequestException("Give at most " + max + " in one request.");
        }
    }

    /**
     * Converts the exception with which Kafka's classes reject an invalid code in an ACL or a filter to
     * INVALID_REQUEST.
     */
    private static <T> T parsed(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (IllegalArgumentException e) {
            throw new InvalidRequestException(
                    "A type, an operation or a permission is unknown, or is one that only a filter may have.");
        }
    }
}
