package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NODE_ID;
import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_NODE;
import static io.tarry.it.differential.scenarios.ScenarioSetup.settingKey;
import static io.tarry.it.differential.scenarios.ScenarioSetup.settingValue;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.APPEND;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.DELETE;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.SET;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.SUBTRACT;
import static org.apache.kafka.common.config.ConfigResource.Type.BROKER;
import static org.apache.kafka.common.config.ConfigResource.Type.GROUP;
import static org.apache.kafka.common.config.ConfigResource.Type.TOPIC;
import static org.apache.kafka.common.protocol.ApiKeys.ALTER_CONFIGS;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.protocol.ApiKeys.INCREMENTAL_ALTER_CONFIGS;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_CONFIG_RESOURCES;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import java.util.List;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;

/** Settings of topics, groups and the broker. */
final class ConfigScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("settings", ConfigScenarios::describing, DESCRIBE_CONFIGS),
            Scenario.of("replace", ConfigScenarios::replacing, ALTER_CONFIGS).needing(DESCRIBE_CONFIGS),
            Scenario.of("change", ConfigScenarios::changingATopic, INCREMENTAL_ALTER_CONFIGS)
                    .needing(DESCRIBE_CONFIGS),
            Scenario.of("broker", ConfigScenarios::changingTheBroker, INCREMENTAL_ALTER_CONFIGS)
                    .needing(DESCRIBE_CONFIGS),
            Scenario.of("group", ConfigScenarios::changingAGroup, INCREMENTAL_ALTER_CONFIGS)
                    .needing(DESCRIBE_CONFIGS, CONSUMER_GROUP_HEARTBEAT),
            Scenario.of("resources", ConfigScenarios::listing, LIST_CONFIG_RESOURCES));

    private static final ConfigResource THIS_BROKER = new ConfigResource(BROKER, "" + NODE_ID);
    private static final ConfigResource ALL_BROKERS = new ConfigResource(BROKER, "");

    private ConfigScenarios() {}

    private static void describing(Script script) {
        ConfigResource topic = newTopic(script, "retention.ms=86400000");
        script.ask("all of a topic's", describe(topic));
        script.ask("some of a topic's", describe(topic, "retention.ms", "cleanup.policy", "no.such.setting"));
        script.ask(
                "with synonyms",
                describe(topic, "retention.ms", "max.message.bytes").setIncludeSynonyms(true));
        script.ask("an unknown topic", describe(new ConfigResource(TOPIC, script.name("unknown"))));
        script.ask("a bad topic name", describe(new ConfigResource(TOPIC, "bad name")));
        script.ask(
                "this broker",
                describe(THIS_BROKER, "num.partitions", "auto.create.topics.enable", "message.max.bytes"));
        script.ask("all brokers", describe(ALL_BROKERS));
        script.ask("another broker", describe(new ConfigResource(BROKER, "" + NO_SUCH_NODE)));
        script.ask("a broker that is no number", describe(new ConfigResource(BROKER, "one")));
    }

    private static void replacing(Script script) {
        ConfigResource topic = newTopic(script, "retention.ms=86400000");
        script.ask("a new set", replace(topic, "max.message.bytes=5000"));
        script.ask("only a check", replace(topic, "max.message.bytes=6000").setValidateOnly(true));
        script.ask("a bad value", replace(topic, "retention.ms=soon"));
        script.ask("a null value", replace(topic, "retention.ms"));
        script.ask("an unknown setting", replace(topic, "no.such.setting=1"));
        script.ask("a setting twice", replace(topic, "retention.ms=1", "retention.ms=2"));
        script.ask("an unknown topic", replace(new ConfigResource(TOPIC, script.name("unknown")), "retention.ms=1"));
        script.ask("what holds", describe(topic, "retention.ms", "max.message.bytes"));
    }

    private static void changingATopic(Script script) {
        ConfigResource topic = newTopic(script, "retention.ms=86400000");
        script.ask("set", change(topic, SET, "max.message.bytes=5000"));
        script.ask("append to a default", change(topic, APPEND, "cleanup.policy=compact"));
        script.ask("only a check", change(topic, SET, "max.message.bytes=6000").setValidateOnly(true));
        script.ask("append to a number", change(topic, APPEND, "retention.ms=1"));
        script.ask("a good and a bad value", change(topic, SET, "max.message.bytes=7000", "retention.ms=soon"));
        script.ask("a null value", change(topic, SET, "retention.ms"));
        script.ask("an unknown setting", change(topic, SET, "no.such.setting=1"));
        script.ask("a setting twice", change(topic, SET, "retention.ms=1", "retention.ms=2"));
        script.ask(
                "an unknown topic", change(new ConfigResource(TOPIC, script.name("unknown")), SET, "retention.ms=1"));
        script.ask("what holds", describe(topic, "retention.ms", "max.message.bytes", "cleanup.policy"));
        script.ask("subtract", change(topic, SUBTRACT, "cleanup.policy=delete"));
        script.ask("delete", change(topic, DELETE, "retention.ms", "segment.ms"));
        script.ask("what holds in the end", describe(topic, "retention.ms", "cleanup.policy"));
    }

    private static void changingTheBroker(Script script) {
        ConfigResource topic = newTopic(script);
        script.ask("set for all", change(ALL_BROKERS, SET, "message.max.bytes=2000000"));
        script.ask("what all have", describe(ALL_BROKERS));
        script.ask("set for this one", change(THIS_BROKER, SET, "message.max.bytes=3000000"));
        script.ask(
                "what this one has", describe(THIS_BROKER, "message.max.bytes").setIncludeSynonyms(true));
        script.ask("what a topic inherits", describe(topic, "max.message.bytes").setIncludeSynonyms(true));
        script.ask("a bad value", change(THIS_BROKER, SET, "message.max.bytes=large"));
        script.ask("a setting that needs a restart", change(THIS_BROKER, SET, "node.id=2"));
        script.ask("delete for this one", change(THIS_BROKER, DELETE, "message.max.bytes"));
        script.ask("delete for all", change(ALL_BROKERS, DELETE, "message.max.bytes"));
        script.ask("what a topic inherits in the end", describe(topic, "max.message.bytes"));
    }

    private static void changingAGroup(Script script) {
        var group = new ConfigResource(GROUP, script.name("g"));
        String timeout = "consumer.session.timeout.ms";
        script.ask("the default", describe(group, timeout));
        script.ask("set", change(group, SET, timeout + "=50000"));
        script.ask("below the broker's minimum", change(group, SET, timeout + "=1"));
        script.ask("an unknown setting", change(group, SET, "no.such.setting=1"));
        script.ask("no group name", change(new ConfigResource(GROUP, ""), SET, timeout + "=50000"));
        script.ask("what holds", describe(group, timeout));
    }

    private static void listing(Script script) {
        script.ask(
                "subscriptions to client metrics",
                list(
                        script.version(LIST_CONFIG_RESOURCES) == 0
                                ? List.of()
                                : List.of(ConfigResource.Type.CLIENT_METRICS)));
        if (script.version(LIST_CONFIG_RESOURCES) >= 1) {
            script.ask("topics, groups and brokers", list(List.of(TOPIC, GROUP, BROKER)));
            script.ask("an unknown type", list(List.of(ConfigResource.Type.UNKNOWN)));
        }
    }

    private static ConfigResource newTopic(Script script, String... settings) {
        return new ConfigResource(TOPIC, topic(script, "a", settings).name());
    }

    private static DescribeConfigsRequestData describe(ConfigResource resource, String... keys) {
        return new DescribeConfigsRequestData()
                .setResources(List.of(new DescribeConfigsResource()
                        .setResourceType(resource.type().id())
                        .setResourceName(resource.name())
                        .setConfigurationKeys(keys.length == 0 ? null : List.of(keys))));
    }

    private static AlterConfigsRequestData replace(ConfigResource resource, String... settings) {
        var target = new AlterConfigsRequestData.AlterConfigsResource()
                .setResourceType(resource.type().id())
                .setResourceName(resource.name());
        for (String setting : settings) {
            target.configs()
                    .add(new AlterConfigsRequestData.AlterableConfig()
                            .setName(settingKey(setting))
                            .setValue(settingValue(setting)));
        }
        var request = new AlterConfigsRequestData();
        request.resources().add(target);
        return request;
    }

    private static IncrementalAlterConfigsRequestData change(ConfigResource resource, OpType how, String... settings) {
        var target = new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                .setResourceType(resource.type().id())
                .setResourceName(resource.name());
        for (String setting : settings) {
            target.configs()
                    .add(new IncrementalAlterConfigsRequestData.AlterableConfig()
                            .setConfigOperation(how.id())
                            .setName(settingKey(setting))
                            .setValue(settingValue(setting)));
        }
        var request = new IncrementalAlterConfigsRequestData();
        request.resources().add(target);
        return request;
    }

    private static ListConfigResourcesRequestData list(List<ConfigResource.Type> types) {
        return new ListConfigResourcesRequestData()
                .setResourceTypes(types.stream().map(ConfigResource.Type::id).toList());
    }
}
