"""The words that generated notebooks are made of."""

from typing import NamedTuple


class Errand(NamedTuple):
    """Ways to say that it is to be done, and that it is done. In each, English comes before Chinese."""

    goals: tuple[list[str], list[str]]
    deeds: tuple[list[str], list[str]]


def errand(goals, deeds):
    return Errand(*(tuple(side.split(" / ") for side in text.split(" // ")) for text in (goals, deeds)))


FIRST = [
    errand(
        "Fetch the parcel from the Viridian mart / Need to pick up Oak's parcel / Go get the package for Oak"
        " // 去常青市商店取包裹 / 需要帮博士拿包裹",
        "Parcel delivered to Oak / Gave Oak his parcel already / Oak has the parcel now"
        " // 包裹已交给大木博士 / 包裹送到了",
    ),
    errand(
        "Get the boat ticket from Bill / Ask Bill for a ticket // 去找正辉要船票 / 拿到正辉的船票",
        "Bill gave me the boat ticket / Ticket is in the bag // 已从正辉处获得船票 / 船票到手",
    ),
    errand(
        "Find the warden's gold teeth / Look for gold teeth in the safari zone"
        " // 寻找园长的金假牙 / 去狩猎区找假牙",
        "Gold teeth returned to the warden / Warden's teeth: DONE // 金假牙已还给园长 / 假牙任务完成",
    ),
    errand(
        "Bring tea to the thirsty guard / Guard wants a drink, find tea // 给守卫带茶 / 要找茶给口渴的守卫",
        "Guard drank the tea / Tea handed over, guard lets me pass // 守卫喝过茶了 / 茶已给守卫",
    ),
    errand(
        "Wake the Snorlax with a flute / Must move Snorlax off the bridge"
        " // 用笛子叫醒卡比兽 / 想办法赶走卡比兽",
        "Snorlax woken and gone / No more Snorlax on the bridge // 卡比兽已被叫醒 / 卡比兽走了",
    ),
    errand(
        "Pick a fossil in Mt Moon / Take a fossil from the nerd // 去月见山选化石 / 从理科男那里拿化石",
        "Took the helix fossil / [x] fossil from Mt Moon // 选了贝壳化石 / 化石已入手",
    ),
]
SECOND = [
    errand(
        "Carry the letter to Steven in the cave / Steven is waiting for a letter / Deliver Mr Stone's letter"
        " // 把信送给洞窟里的大吾 / 大吾还在等信",
        "Steven read the letter / Letter handed to Steven ✓ / Letter quest is over"
        " // 信已经交给大吾 / 大吾收下了信",
    ),
    errand(
        "Collect the mystery egg from Mr Pokemon / Elm wants the egg"
        " // 去宝可梦爷爷家取神秘蛋 / 替空木博士拿蛋",
        "Egg is with Elm / Brought the mystery egg back to Elm // 神秘蛋已带回研究所 / 蛋在空木博士那里",
    ),
    errand(
        "Buy medicine for the sick Ampharos / Lighthouse needs the medicine"
        " // 给灯塔的电龙买秘药 / 电龙需要秘药",
        "Ampharos cured with the medicine / Lighthouse medicine - finished // 电龙吃了秘药 / 秘药一事办妥",
    ),
    errand(
        "Recover the stolen machine part / Search the gym pool for the machine part"
        " // 找回被偷的机械零件 / 搜索水池里的零件",
        "Machine part is back at the power plant / Found the part and fixed the generator"
        " // 机械零件已归还发电厂 / 零件装好，发电厂恢复",
    ),
    errand(
        "Rescue Mr Fuji from the tower / Climb the tower to reach Fuji"
        " // 上塔救富士老人 / 富士老人被困，得去救",
        "Fuji is safe at home / Saved Mr Fuji // 富士老人获救 / 救出了富士老人",
    ),
    errand(
        "Trade the voucher for a bicycle / Redeem bike voucher at the shop"
        " // 用兑换券换自行车 / 去车店领自行车",
        "I own the bicycle / Voucher spent, have bike // 自行车已兑换 / 有自行车了",
    ),
    errand(
        "Obtain the lift key from a grunt / Which grunt holds the lift key?"
        " // 从手下那里弄到电梯钥匙 / 找电梯钥匙",
        "Lift key obtained / Grunt dropped the lift key and I have it // 电梯钥匙拿到了 / 持有电梯钥匙",
    ),
    errand(
        "Return the lost doll to Copycat / Copycat is missing her doll"
        " // 把玩偶还给模仿少女 / 帮模仿少女找玩偶",
        "Copycat got her doll / Doll errand complete // 玩偶还给模仿少女了 / 模仿少女已收到玩偶",
    ),
]
THIRD = [
    errand(
        "Take the meteorite back to Cozmo / Cozmo is after his meteorite // 把陨石还给索蓝斯 / 追回陨石",
        "Cozmo has his meteorite / Meteorite recovered // 陨石已物归原主 / 索蓝斯拿回了陨石",
    ),
    errand(
        "Cut down the tree by the gym / A small tree is in the way // 砍掉道馆前的树 / 小树挡路，得砍",
        "The gym tree is cut / Chopped the tree // 树砍掉了 / 道馆前的树已砍",
    ),
    errand(
        "Feed berries to the sick Miltank / Miltank needs berries // 给大奶罐喂树果 / 治好牧场的牛",
        "Miltank is well again / Fed the Miltank ✓ // 大奶罐康复 / 牛已经治好",
    ),
    errand(
        "Show the coupons to the Poketch man / Gather three coupons // 集齐三张奖券 / 找小丑领奖券",
        "All coupons turned in / Swapped the coupons for a Poketch // 奖券交齐了 / 奖券已换成手表",
    ),
    errand(
        "Water the odd tree with the bottle / Deal with Sudowoodo // 用水壶浇树才怪 / 处理树才怪",
        "Sudowoodo is out of the way / Watered Sudowoodo // 树才怪解决了 / 已浇过树才怪",
    ),
    errand(
        "Help the seasick captain / Visit the captain for HM01 // 上船找船长 / 帮船长揉背",
        "Captain feels better / HM01 received from the captain // 见过船长 / 船长给了秘传机",
    ),
    errand(
        "Chase the thief who has Peeko / Free Peeko // 追小偷救小皮 / 把小皮带回来",
        "Peeko is home / Peeko freed // 小皮平安回家 / 小皮已救出",
    ),
    errand(
        "Hand Grandma's charm to the elder / Bring the old charm over // 把护符带给长老 / 送古代护符",
        "Elder accepted the charm / Charm: handed over // 护符送达 / 长老收了护符",
    ),
]
# One set for each thousand tuning seeds.
ERRANDS = [FIRST, SECOND, THIRD]


def pairs(text):
    return [tuple(pair.split("=")) for pair in text.split(", ")]


PLACES = pairs(
    "Pallet Town=真新镇, Viridian City=常青市, Viridian Forest=常青森林, Pewter City=深灰市, Mt Moon=月见山, "
    "Cerulean City=华蓝市, Vermilion City=枯叶市, Rock Tunnel=岩山隧道, Lavender Town=紫苑镇, "
    "Celadon City=玉虹市, Route 1=1号道路, Route 3=3号道路, Route 9=9号道路, Route 22=22号道路"
)
PEOPLE = pairs(
    "Brock=小刚, Misty=小霞, Surge=马志士, Erika=莉佳, the rival=劲敌, the bug catcher=捕虫少年, "
    "the hiker=登山男, the sailor=水手, the fisherman=垂钓者, "
    "the camper=露营少年, the old man=老爷爷, Daisy=奈奈美"
)
CREATURES = pairs(
    "Pidgey=波波, Rattata=小拉达, Pikachu=皮卡丘, Geodude=小拳石, Zubat=超音蝠, Oddish=走路草, "
    "Abra=凯西, Mankey=猴怪, Diglett=地鼠, Caterpie=绿毛虫"
)
ITEMS = pairs(
    "potion=伤药, antidote=解毒药, repel=除虫喷雾, escape rope=离洞绳, town map=城镇地图, "
    "nugget=金珠, moon stone=月之石, old rod=破旧钓竿, rare candy=神奇糖果"
)
SIDES = pairs("north=北, south=南, east=东, west=西")
# The ordinary business of a run, to be filled in from the lists above.
CHORES = [
    errand(
        "Beat {who} in {place} / Challenge {who} at {place} // 去{place}打败{who} / 挑战{place}的{who}",
        "Beat {who} in {place} / {who} defeated at {place} // 已打败{place}的{who} / 在{place}赢了{who}",
    ),
    errand(
        "Catch a {creature} near {place} / Look for {creature} around {place}"
        " // 在{place}抓{creature} / 去{place}找{creature}",
        "Caught {creature} near {place} / {creature} joined the team"
        " // 在{place}抓到了{creature} / {creature}已入队",
    ),
    errand(
        "Get the {item} from {who} / Ask {who} about the {item} // 找{who}要{item} / 向{who}打听{item}",
        "Got the {item} from {who} / {who} gave me the {item} // 从{who}那里得到了{item} / {item}已拿到",
    ),
    errand(
        "Explore the {side} side of {place} / Check {place} {side}"
        " // 探索{place}{side}侧 / 查看{place}的{side}边",
        "Explored the {side} side of {place} / Nothing more in {side} {place}"
        " // {place}{side}侧已探索 / {place}{side}边看完了",
    ),
]
# These come round again and again, and each time the record of the last time goes: a loss that is none.
ROUTINES = [
    errand(
        "Heal at the Pokemon Center / Need to heal the team // 去宝可梦中心回复 / 需要回复体力",
        "Healed at the Pokemon Center / Team healed // 已在宝可梦中心回复 / 体力回复了",
    ),
    errand(
        "Buy more Poke Balls / Restock Poke Balls at the mart // 买精灵球 / 去商店补充精灵球",
        "Bought Poke Balls / Poke Balls restocked // 买了精灵球 / 精灵球已补充",
    ),
]
FACTS = [
    "The exit of {place} is on the {side} side / Leave {place} by going {side}"
    " // {place}的出口在{side}边 / 从{place}往{side}走可以出去",
    "{who} blocks the {side} road of {place} / Cannot pass {who} {side} of {place}"
    " // {who}挡住{place}{side}边的路 / {place}{side}面被{who}堵着",
    "Wild {creature} live in {place} / {place} grass has {creature}"
    " // {place}有野生{creature} / {creature}出没于{place}",
    "{who} uses {creature} / Expect {creature} from {who} // {who}使用{creature} / {who}的主力是{creature}",
    "The shop in {place} sells {item} / {item} on sale in {place}"
    " // {place}的商店卖{item} / {item}在{place}有售",
]
LESSONS = [
    "Ledges are one-way / Cannot climb back up ledges // 台阶只能往下跳 / 台阶是单向的",
    "Press B to close menus / B backs out of a menu // 按B关闭菜单 / 菜单用B退出",
    "Stand on the mat and press down to leave a house / Door mats are exits"
    " // 站在地毯上按下出门 / 门口地毯是出口",
    "Too many A presses restart the dialogue / Do not mash A in dialogue"
    " // 连按A会重复对话 / 对话时不要连按A",
    "Water moves beat rock types / Use water against rock // 水系克制岩石系 / 对岩石系用水系招式",
    "Poison drains HP while walking / Walking when poisoned hurts // 中毒后走路会掉血 / 中毒时少走路",
]
# Headings for status, goals, deeds and facts.
HEADINGS = [
    ("Status", "Goals", "Progress", "Lessons"),
    ("Now", "Plan", "Story so far", "Map and tips"),
    ("当前状态", "目标", "进度", "经验"),
    ("STATE", "NEXT", "KEY FACTS", "MISC"),
    ("现状", "接下来", "记录", "地图"),
]
