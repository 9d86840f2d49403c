#include "formats/xml_rule.h"

const BtXmlRule *bt_xml_find_rule(const BtXmlRule *rules, const char *name)
{
    for (const BtXmlRule *rule = rules; rule && rule->name; rule++) {
        if (bt_xml_same_name(rule->name, name) || *rule->name == '*')
            return rule;
    }
    return NULL;
}
