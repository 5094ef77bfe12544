package io.tarry.protocol.api.admin;

import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Answers as a Kafka without an authorizer does. MirrorMaker and consoles go on after that error, and after no other. */
record DescribeAclsHandler() implements ApiHandler<DescribeAclsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_ACLS;
    }

    @Override
    public CompletableFuture<DescribeAclsResponseData> handle(Request<DescribeAclsRequestData> request) {
        throw new SecurityDisabledException("This broker has no access rules: every client may do everything.");
    }
}
